"""Cost, previews and batch files."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from spansmith.pipeline.cli.console import err, out, printable
from spansmith.pipeline.cli.options import Folder
from spansmith.pipeline.errors import SpansmithError

if TYPE_CHECKING:
    from spansmith.pipeline.run.batch.results import Imported

app = typer.Typer()
batch = typer.Typer(help="Get replies to the files that --batch writes.", no_args_is_help=True)
app.add_typer(batch, name="batch")

_MOST_PROBLEMS_SHOWN = 5


@batch.command("import")
def import_files(
    folder: Folder,
    files: Annotated[
        list[Path],
        typer.Argument(exists=True, dir_okay=False, help="Result and error files, in any order."),
    ],
) -> None:
    """Store the results of batch files. Then run the command that wrote them again."""
    from spansmith.pipeline.run.batch.results import import_results

    report = import_results(folder / ".cache", files)
    _show_import(report)
    if not report.stored + report.known + report.failed.total():
        raise SpansmithError("These files hold no batch result. Give the output of the batch.")


def _show_import(report: "Imported") -> None:
    failures = [f"{count:,} failed: {error}" for error, count in report.failed.most_common()]
    for lines in (report.unreadable, failures, sorted(report.adapted)):
        for line in lines[:_MOST_PROBLEMS_SHOWN]:
            err.print(printable(line))
    out.print(
        f"{report.stored:,} stored, {report.known:,} already stored, {report.failed.total():,} "
        f"failed, {report.absent:,} absent, {len(report.unreadable):,} unreadable lines",
        soft_wrap=True,
    )
    err.print("Run the --batch command again: it goes on, and exports what is still missing.")
