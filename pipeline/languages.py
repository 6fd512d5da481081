"""The programming languages that spansmith parses."""

import importlib
from dataclasses import dataclass
from functools import cache
from pathlib import PurePosixPath

import tree_sitter


@dataclass(frozen=True)
class CodeLanguage:
    name: str
    suffixes: tuple[str, ...]
    grammar: str  # "module:function" of the tree-sitter grammar wheel
    aliases: tuple[str, ...] = ()  # other names after a code fence


LANGUAGES = {
    language.name: language
    for language in (
        CodeLanguage("python", (".py", ".pyi"), "tree_sitter_python:language", ("py", "python3")),
        CodeLanguage(
            "javascript",
            (".js", ".mjs", ".cjs", ".jsx"),
            "tree_sitter_javascript:language",
            ("js", "jsx"),
        ),
        CodeLanguage(
            "typescript",
            (".ts", ".mts", ".cts"),
            "tree_sitter_typescript:language_typescript",
            ("ts",),
        ),
        CodeLanguage("tsx", (".tsx",), "tree_sitter_typescript:language_tsx"),
        CodeLanguage("go", (".go",), "tree_sitter_go:language", ("golang",)),
        CodeLanguage("rust", (".rs",), "tree_sitter_rust:language", ("rs",)),
        CodeLanguage("java", (".java",), "tree_sitter_java:language"),
    )
}


def language_of_path(path: str) -> str | None:
    suffix = PurePosixPath(path).suffix.lower()
    return next((name for name, row in LANGUAGES.items() if suffix in row.suffixes), None)


def language_named(name: str | None) -> str | None:
    """The table's name for a fence tag or a user's spelling, or None where it has no grammar."""
    wanted = (name or "").strip().lower()
    return next((key for key, row in LANGUAGES.items() if wanted in (key, *row.aliases)), None)


@cache
def grammar(name: str) -> tree_sitter.Language:
    module, function = LANGUAGES[name].grammar.split(":")
    return tree_sitter.Language(getattr(importlib.import_module(module), function)())


def parse(source: bytes, name: str) -> tree_sitter.Tree:
    """Offsets and columns in the tree count UTF-8 bytes."""
    return tree_sitter.Parser(grammar(name)).parse(source)
