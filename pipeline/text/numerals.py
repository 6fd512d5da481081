"""What a run of digits and separators can mean."""

import re
import unicodedata
from functools import cache, lru_cache
from typing import Any

_ONLY_GROUPING = re.compile(r"['’ \u00a0\u202f\u2009٬_]")
_GROUPS = re.compile(r"[1-9]\d{0,2}(?:(?:,\d\d)*(?:,\d{3})+|(?:\.\d{3})+)")


@cache
def locale_of(language: str | None) -> Any:
    """Babel's locale for a language tag, or None where it has none."""
    from babel import Locale, UnknownLocaleError

    try:
        return Locale.parse(language.replace("-", "_")) if language else None
    except (ValueError, UnknownLocaleError):
        return None


@cache
def _decimal_mark(language: str | None) -> str | None:
    locale = locale_of(language)
    return str(locale.number_symbols["latn"]["decimal"]) if locale else None


def ascii_digits(text: str) -> str:
    if text.isascii():
        return text
    return "".join(str(unicodedata.decimal(char, char)) for char in text).replace("٫", ".")


@lru_cache(maxsize=8192)
def numeral_readings(numeral: str, language: str | None, power: int = 0) -> frozenset[str]:
    """The plain spellings of the numeral times ten to the power; none if it is no single number."""
    plain = ascii_digits(_ONLY_GROUPING.sub("", numeral))
    last = max(plain.rfind(","), plain.rfind("."))
    if last < 0:
        return frozenset({_canonical(plain, "", power)})
    whole, mark, fraction = plain[:last], plain[last], plain[last + 1 :]
    is_grouped = _GROUPS.fullmatch(plain) is not None
    is_decimal = not whole or whole.isdigit() or (mark not in whole and _GROUPS.fullmatch(whole))
    if is_grouped and is_decimal:
        if mark == "," and fraction == "000":  # nobody writes three empty decimals after a comma
            is_decimal = False
        elif decimal_mark := _decimal_mark(language):
            is_decimal = mark == decimal_mark
            is_grouped = not is_decimal
    digits = whole.replace(",", "").replace(".", "")
    readings = {_canonical(digits + fraction, "", power)} if is_grouped else set()
    return frozenset({*readings, _canonical(digits, fraction, power)} if is_decimal else readings)


def _canonical(whole: str, fraction: str, power: int) -> str:
    # On strings, so that no digit of a long number is rounded away.
    digits, point = whole + fraction, len(whole) + power
    digits = "0" * -point + digits.ljust(point, "0")
    point = max(point, 0)
    return f"{digits[:point].lstrip('0') or '0'}.{digits[point:].rstrip('0')}".rstrip(".")
