"""Telling the human language of a text from a sample of it."""

import re
from functools import cache, lru_cache
from typing import Any

import regex

_WINDOW = 120  # characters, taken at three places
_LIKELY, _SURE = 0.5, 0.9

# Words that are common in English and rare in other languages.
_ENGLISH = frozenset(
    re.findall(
        r"\w+",
        "the and with that this from which what when where who how why does are were has have "
        "been not you your it its they their there can would should of to be by",
    )
)
_NOT_PROSE = re.compile(r"[/_=@\\{}<>`]")
_FENCE = re.compile(r"(?ms)^ *```.*?^ *```")
_LINK_TARGET = re.compile(r"\]\([^)\n]*\)")
_OTHER_LETTER = re.compile("[\u0370-\u1dff\u2e80-\uffff]")
_OTHER_SCRIPT = regex.compile(r"[\p{L}\p{M}--\p{Latin}\p{Inherited}]+", regex.V1)


def detect_language(text: str) -> str:
    """An ISO 639 code. Text that shows no language, such as code, counts as "en"."""
    if "`" in text:
        text = _FENCE.sub("", text)
    if "]" in text:
        text = _LINK_TARGET.sub("", text)
    if len(text) > 3 * _WINDOW:
        step = len(text) // 3
        text = " ".join(text[start : start + _WINDOW] for start in (0, step, 2 * step))
    return _language_of(text)


@lru_cache(maxsize=1024)
def _language_of(sample: str) -> str:
    words = sample.lower().split()
    english = len(_ENGLISH.intersection(words)) >= max(2, len(words) / 20)
    if _OTHER_LETTER.search(sample):
        # Technical writing in any script is full of English names, so a modest share decides.
        foreign = " ".join(_OTHER_SCRIPT.findall(sample))
        if len(foreign.encode()) > (0.6 if english else 0.25) * len(sample):
            return str(_identifier().classify(foreign[:_WINDOW])[0])
        sample = _OTHER_SCRIPT.sub("", sample)
    if english:
        return "en"
    prose = " ".join(word for word in sample.split() if not _NOT_PROSE.search(word))
    language, confidence = _identifier().classify(prose[:_WINDOW])
    if confidence < _SURE and len(prose) > _WINDOW:
        language, confidence = _identifier().classify(prose)
    # Unsure between neighbours, such as Swedish and Norwegian, is still not English.
    least = _LIKELY if prose.isascii() else _LIKELY / 3
    return str(language) if confidence >= least and language != "zxx" else "en"


@cache
def _identifier() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    identifier = LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
    # Without the regional varieties, which win by chance on short text. "zxx" is "no language".
    identifier.set_languages([code for code in identifier.labels if len(code) == 2] + ["zxx"])
    identifier.nb_ptc = identifier.nb_ptc.astype("float32", order="C")  # quicker to look up
    return identifier
