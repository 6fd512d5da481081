"""Papers. A context is the best few chunks by BM25, of which most do not hold the answer."""

from collections.abc import Iterator

from spansmith.pipeline.records import Gold, Rejected
from spansmith.sources.base import Reading
from spansmith.sources.documents.parse import SUFFIXES
from spansmith.sources.inputs.rows import InputRow, read_rows
from spansmith.sources.papers import acl, tables
from spansmith.sources.papers.context import Options
from spansmith.sources.papers.whole import WholePapers

__all__ = ["Options", "read"]


def read(options: Options, reading: Reading) -> Iterator[Gold | Rejected]:
    papers = WholePapers(options, reading.seed)
    # Rows of these two shapes belong together across a file, or two.
    chunk_rows: list[InputRow] = []
    table_rows: list[InputRow] = []
    for row in read_rows(options, SUFFIXES):
        if isinstance(row, Rejected):
            yield row
        elif "results" in row.fields and "query" in row.fields:
            yield acl.from_query(row, options)
        elif "chunk" in row.fields and "question" in row.fields:
            if chunk_rows and chunk_rows[-1].split != row.split:
                yield from acl.from_chunks(chunk_rows, options)
                chunk_rows = []
            chunk_rows.append(row)
        elif "q_uid" in row.fields:
            table_rows.append(row)
        else:
            yield from papers.items(row)
    yield from acl.from_chunks(chunk_rows, options)
    yield from tables.joined(table_rows, options)
