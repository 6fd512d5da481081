"""Where commands print. Markup is off, so that dataset text stays text."""

from rich.console import Console

out = Console(markup=False, highlight=False, emoji=False)
err = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)

_CONTROLS = {
    code: f"\\x{code:02x}" for code in (*range(32), *range(127, 160)) if chr(code) not in "\n\t"
}


def printable(text: str) -> str:
    """Spell out control characters, which a terminal would obey."""
    return text.replace("\r\n", "\n").translate(_CONTROLS)
