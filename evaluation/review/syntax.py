"""Syntax colours as ranges of the untouched text, so that no offset moves."""

from functools import cache

from pygments.lexer import Lexer
from pygments.lexers import find_lexer_class_by_name, find_lexer_class_for_filename
from pygments.token import Token
from pygments.util import ClassNotFound

from spansmith.pipeline.text.fences import code_blocks

Coloured = tuple[int, int, str]

_LONGEST = 200_000  # characters; beyond this, colour is not worth the wait
_STYLES = (
    (Token.Comment, "comment"),
    (Token.Keyword, "keyword"),
    (Token.Operator.Word, "keyword"),
    (Token.String, "string"),
    (Token.Number, "number"),
    (Token.Name.Function, "name"),
    (Token.Name.Class, "name"),
    (Token.Name.Decorator, "name"),
    (Token.Name.Builtin, "builtin"),
)


def colour_text(text: str, language: str | None) -> list[Coloured]:
    """Colours for each fenced block, or for all of a text in `language` that has no fence."""
    return [
        (block.start + start, block.start + end, style)
        for block in code_blocks(text, language)
        for start, end, style in _colour(text[block.start : block.end], _lexer(block.language))
    ]


def colour_file(text: str, path: str) -> list[Coloured]:
    lexer = find_lexer_class_for_filename(path)
    return _colour(text, lexer() if lexer else None)


@cache
def _lexer(language: str | None) -> Lexer | None:
    try:
        return find_lexer_class_by_name(language or "")()
    except ClassNotFound:
        return None


def _colour(code: str, lexer: Lexer | None) -> list[Coloured]:
    if lexer is None or len(code) > _LONGEST:
        return []
    # Unlike get_tokens, this keeps CRLF and leading blank lines.
    return [
        (start, start + len(text), style)
        for start, token, text in lexer.get_tokens_unprocessed(code)
        if (style := _style(token)) and text and code.startswith(text, start)
    ]


@cache
def _style(token: tuple[str, ...]) -> str | None:
    return next((style for family, style in _STYLES if token[: len(family)] == family), None)
