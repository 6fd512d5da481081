import pytest

from spansmith.pipeline.text.fences import code_blocks
from spansmith.pipeline.text.sentences import sentence_ranges
from spansmith.pipeline.text.tokens import tokenize
from spansmith.pipeline.text.values import find_values, unsupported_values


@pytest.mark.parametrize(
    ("text", "code", "expected"),
    [
        ("-5, 10,000.5 or 4,50; 3-5", False, "-5 , 10,000.5 or 4,50 ; 3 - 5"),
        ("v2.7.4 at 9f3c2ab in a/b-c.py", False, "v2.7.4 at 9f3c2ab in a / b - c . py"),
        ("2020-03-01 01.03.2020 10.0.0.1", False, "2020 - 03 - 01 01 . 03 . 2020 10.0.0.1"),
        ("Ann's boat doesn't", False, "Ann ' s boat doesn't"),
        ("借8本 20분 ที่นี่ 👩‍🍳🇫🇷", False, "借 8 本 20 분 ที่ นี่ 👩‍🍳 🇫🇷"),
        ("f(1,000)>=n-1 or -1e-5", True, "f ( 1 , 000 ) >= n - 1 or -1e-5"),
        ("a?.b!==c[0..=9]", True, "a ?. b !== c [ 0 ..= 9 ]"),
    ],
)
def test_tokens(text, code, expected):
    assert [token.text for token in tokenize(text, code)] == expected.split()


@pytest.mark.parametrize(
    "marked",
    [
        'Dr. Li saw 3.5 of them, e.g. Fig. 2.¦ Did he?¦ "Yes!"¦ It is No. 5 [1].',
        "好。¦是吗？¦对",
        "# Title¦\n1. One.¦ Two¦\n- Three¦\n| A. B | c |",
        "This line is long enough to have been wrapped by\nan editor.¦ Next.",
        "```¦\na. B¦\n```¦\nEnd.¦ Really.",
        "Er kam am 1. März.¦ Gut.",
    ],
)
def test_sentences(marked):
    text = marked.replace("¦", "")

    assert [text[a:b] for a, b in sentence_ranges(text)] == [x.strip() for x in marked.split("¦")]


@pytest.mark.parametrize(
    ("text", "language", "expected"),
    [
        ("a\n```py\nb\n```\n~~~\nc\n~~~", None, [("b\n", "python", True), ("c\n", None, True)]),
        ("````md\n```\nb\n```\n````", None, [("```\nb\n```\n", "md", True)]),
        ("- a\n  ```\r\n  b\r\n  ```\r\n", "go", [("  b\r\n", "go", True)]),
        ("```sh\nb", None, [("b", "sh", False)]),
        ("Use ```a``` here", None, []),
        ('"""\n```\na\n```\n"""', "py", [('"""\n```\na\n```\n"""', "python", True)]),
    ],
)
def test_code_blocks(text, language, expected):
    blocks = code_blocks(text, language)

    assert [(text[b.start : b.end], b.language, b.closed) for b in blocks] == expected


@pytest.mark.parametrize(
    ("text", "language", "expected"),
    [
        ("1,000; 1 000; 1'000; 1,00,000; 4,50", "en", "1000 1000 1000 100000 4.5"),
        ("1.500; 1,500", None, "1.5|1500 1.5|1500"),
        ("1.500; 1,500; 1,234.5", "en", "1.5 1500 1234.5"),
        ("1.500; 1,500; 1.234,5; 2 Millionen", "de", "1500 1.5 1234.5 2000000"),
        ("١٢٣ १२ １２ ๕", None, "123 12 12 5"),
        ("1.5 million, 10k, 2bn, 5m, 1e-3, 3 lakh", None,
         "1500000 10000 2000000000 5 0.001 300000"),
        ("3万, 1万2000, 三十五, 两个, 2억 5천만", None, "30000 12000 35 2 250000000"),
        ("two hundred and five, five and six, one of them", None, "205 5 6"),
        ("zweihundertdreiundvierzig", "de", "243"),
        ("soixante et onze, quatre-vingt-dix-sept", "fr", "71 97"),
        ("doscientos veintidós", "es-MX", "222"),
        ("on iki bin", "tr", "12000"),
        ("50% of -5 in 3-5, .5 and [1,2,3]", None, "50 -5 3 5 0.5 1 2 3"),
        ("utf8, 9f3c2ab, 48.5s", None, "48.5"),
        ("Python 3.10, v2, 1.2.3, took 3.10", None, "3.10 2 1.2.3 3.1"),
        ("2020-03-01T10:30, 1st of May 2020, May 2020", None,
         "2020-03-01 10 30 2020-05-01 2020-05"),
        ("03/01/2020, May 5, 5 may go", "en", "2020-01-03|2020-03-01 --05-05 5"),
        ("03/01/2020, 1. März 2020", "de", "2020-01-03 2020-03-01"),
        ("12345678901234567890123", "zz", "12345678901234567890123"),
    ],
)  # fmt: skip
def test_values(text, language, expected):
    readings = ["|".join(sorted(value.readings)) for value in find_values(text, language)]

    assert readings == expected.split()


@pytest.mark.parametrize(
    ("answer", "evidence", "language", "expected"),
    [
        ("1,000 of 35, ten thousand", "53 of 10000", "en", ["1,000", "35"]),
        ("1. In 2020, on March 1, 50% left 1 bag", "2020-03-01: 0.5, one bag", "en", []),
        ("10 or 5 or 7", "10 million, 5.2, 17 and 7", "en", ["10", "5"]),
        ("The thirty-first, not the second", "The 31st", "en", []),
        ("3 lamps", "March 1, 2020", "en", ["3"]),
        ("version 3.1", "version 3.10", "en", ["3.1"]),
        ("Python 3.10 and Go 1.2", "quux 3.10, go 1.2.5", "en", []),
        ("10 Kronen", "Es sind 10.000 Kronen für die Fähre.", "de", ["10"]),
        ("1.500 Gäste", "There were 1,500 of the guests.", "de", []),
    ],
)
def test_unsupported_values(answer, evidence, language, expected):
    for padded in (evidence, evidence + " " * 2000):
        assert [value.text for value in unsupported_values(answer, padded, language)] == expected
