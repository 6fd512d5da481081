"""Arguments and options that several commands share."""

from pathlib import Path
from typing import Annotated, Literal

import typer

Folder = Annotated[Path, typer.Argument(metavar="DIR", help="A built dataset folder.")]
ConfigFile = Annotated[
    Path | None,
    typer.Argument(metavar="[CONFIG]", help="A YAML config; the shipped samples by default."),
]
Out = Annotated[Path, typer.Option(metavar="DIR", help="The dataset folder.")]
Limit = Annotated[int | None, typer.Option(min=1, help="Read at most this many items a source.")]
BaseUrl = Annotated[
    str | None,
    typer.Option(
        metavar="URL", help="An OpenAI-compatible endpoint, such as http://127.0.0.1:8080/v1."
    ),
]
ModelName = Annotated[str | None, typer.Option(metavar="NAME", help="The model's name there.")]
Batch = Annotated[
    bool, typer.Option("--batch", help="Write pending requests as batch files; send nothing.")
]
Executor = Annotated[
    Literal["local", "ray"] | None, typer.Option(help="Where the CPU work runs; local by default.")
]
SplitName = Annotated[str, typer.Option(metavar="NAME", help="train, validation, test or all.")]

DEFAULT_OUT = Path("build/dataset")
