import pytest

from tests.labels.helpers import outcome

SAME_PROSE = [
    "It is ⟦red→red⟧.",
    "It ⟦is red→is  \n red⟧.",
    "Holds ⟦20 GB→20GB⟧.",
    "An ⟦e-mail→email⟧.",
    'He said ⟦"go"→“go”⟧ and ⟦it\'s→it’s⟧ over.',
    "By ⟦Saltmarsh Line→SALTMARSH line⟧.",
    "The ⟦Straße→STRASSE⟧ and ⟦Işıklı→IŞIKLI⟧ and ⟦İzmir→izmir⟧.",
    "In 2020 ⟦a→A⟧ boat left at 5 ⟦pm→PM⟧.",
    "Au ⟦café→cafe\u0301⟧.",
    "It is ⟦very hot→*very* __hot__⟧.",
    "Call ⟦get_user→`get_user`⟧ or ⟦`Save`→**Save**⟧.",
    "It is ⟦very hot→_very hot_⟧.",
    "It is ⟦hot→<b>hot</b>⟧.",
    "⟦# Plans→### Plans⟧",
    "⟦Plans→## Plans⟧",
    "⟦Plans→> Plans⟧",
    "⟦- tea\n- jam→1. tea\n2. jam⟧",
    "⟦- tea\n- jam→* tea\n* jam⟧",
    "⟦- tea\n- jam→- jam\n- tea⟧",
    "See ⟦[the guide](https://a.org/b)→the guide⟧.",
    "| a | b |\n⟦|---|---|→|:--|--:|⟧\n| 1 | 2 |",
    "It ⟦does not→doesn't⟧ rise by ⟦+5→5⟧, and ⟦can't→cannot⟧.",
    "⟦Yes it is.→Yes, it is!⟧",
    "Has ⟦10,000→10000⟧ rows.",
    "Has ⟦10000→10 000⟧ rows.",
    "Has ⟦ten thousand→10k⟧ rows.",
    "Has ⟦1,500,000→1.5 million⟧ rows.",
    "Has ⟦125→one hundred and twenty-five⟧ rows.",
    "Has ⟦100→a hundred⟧ rows.",
    "Has ⟦12→a dozen⟧ rows.",
    "Has ⟦one→1⟧ row.",
    "The ⟦third→3rd⟧ row.",
    "It costs ⟦0.50→0.5⟧ each, or ⟦0.25→.25⟧.",
    "It costs ⟦$4→$4.00⟧, or ⟦$18→18 dollars⟧.",
    "It took ⟦48.5s→48.50 s⟧.",
    "Accuracy ⟦0.90→0.9⟧.",
    "It weighs ⟦3.1→3.10⟧ kg.",
    "The mean is ⟦3.1→3.10⟧.",
    "Up ⟦50%→fifty percent⟧, or ⟦7 per cent→7%⟧.",
    "Opens at ⟦3 pm→15:00⟧.",
    "Needs ⟦v3.1→version 3.1⟧.",
    "Needs ⟦version 2.0→version 2.0.0⟧.",
    "On ⟦2020-03-01→March 1, 2020⟧.",
    "On ⟦March 1, 2020→1 March 2020⟧.",
    "On ⟦1 March 2020→the 1st of March, 2020⟧.",
    "On ⟦Mar. 1, 2020→03/01/2020⟧.",
    "On ⟦2020-03-01→2020/03/01⟧.",
    "On ⟦March 1→Mar 1st⟧ we left.",
    "In ⟦Sept 2020→September 2020⟧.",
    "可借⟦8→八⟧本，共⟦30000→3万⟧册。",
    "于⟦2020-03-01→2020年3月1日⟧开放。",
    "يفتح ⟦5→٥⟧ أيام",
    "On ⟦2020-03-21→the twenty-first of March 2020⟧, or ⟦2021-05-01→May first, 2021⟧.",
    "It shuts in ⟦January→Jan.⟧ for ⟦25 minutes→25 min⟧.",
    "It took ⟦48.5s→48.5 seconds⟧ to lift ⟦5 kg→5 kilograms⟧.",
    "Kappa ⟦0.50→0.5⟧ at point B ⟦2.50→2.5⟧ volts.",
    "⟦It is→It's⟧ the ⟦U.S.→US⟧ office.",
    "An ⟦iPhone→iphone⟧ on ⟦GitHub→gitHub⟧.",
]

SAME_BY_LANGUAGE = [
    ("de", "Am ⟦01.03.2020→1. März 2020⟧ kamen ⟦21→einundzwanzig⟧ von ⟦1.500→1500⟧."),
    ("fr", "Le ⟦2020-03-01→1er mars 2020⟧, ⟦4,50 €→4,5 €⟧ pour ⟦80→quatre-vingts⟧ places."),
    ("es", "El ⟦1 de marzo de 2020→01/03/2020⟧ hubo ⟦treinta y cinco→35⟧."),
    ("ru", "⟦1 марта 2020→2020-03-01⟧ пришли ⟦пять→5⟧ гостей."),
    ("tr", "Yol ⟦kırk→40⟧ dakika, ⟦1 Mart 2020→01.03.2020⟧."),
    ("ko", "⟦2020년 3월 1일→2020-03-01⟧ 요금 ⟦3만→30,000⟧ 원"),
]

SAME_CODE = [
    ("python", "x = ⟦n - 1→n-1⟧"),
    ("python", "x = ⟦n - 1→n -1⟧"),
    ("python", "⟦f(a, b)→f(\n    a,\n    b,\n)⟧"),
    ("python", "⟦a()\nb()→a()\n\n\nb()⟧"),
    ("python", "if a:\n⟦    b()\n    c()→  b()\n  c()⟧"),
    ("python", "x = f(a,\n⟦      b)→  b)⟧"),
    ("python", "x = ⟦'it\\'s'→\"it's\"⟧"),
    ("python", "x = ⟦'a'→'''a'''⟧ + ⟦u'b'→'b'⟧"),
    ("python", 'x = ⟦f"{a+b}"→f"{a + b}"⟧'),
    ("python", "x = ⟦10000→10_000⟧ + ⟦0.50→.5⟧ + ⟦0xFF→255⟧ + ⟦1e3→1000.0⟧"),
    ("python", "⟦return a + b→return (a + b)⟧"),
    ("python", "x = 1  # ⟦one→two⟧"),
    ("python", "⟦x = 1→x = 1  # wrong on purpose⟧"),
    ("python", "⟦# old\nx = 1→x = 1⟧"),
    ("python", 'def f():\n    """Retry ⟦3→8⟧ times.\n\n    It\'s ⟦safe→fast⟧.\n    """\n    g()'),
    ("python", "def f():\n    '⟦One→Two⟧.'\n    g()"),
    ("python", '⟦def f():→def f():\n    """New."""⟧\n    g()'),
    ("python", '    ends the ⟦old→new⟧ text.\n    """\n    return x'),
    ("python", "def f(a):\n    ⟦n = a.n\n    return g(n=n)→m = a.n\n    return g(n=m)⟧"),
    ("python", 'def f():\n    ⟦n = 1\n    print(f"{n}")→N = 1\n    print(f"{N}")⟧'),
    ("python", "def f():\n    ⟦n = 1\n    return n→m = 1\n    return m⟧\ndef g(n):\n    return n"),
    ("python", "def f():\n    ⟦for i, v in x:\n        g(i, v)→for k, w in x:\n        g(k, w)⟧"),
    ("python", "⟦with f() as h:\n    h.read()→with f() as fp:\n    fp.read()⟧"),
    ("python", "y = ⟦[a for a in b]→[c for c in b]⟧ + a"),
    ("python", "sorted(x, key=⟦lambda a: a.n→lambda b: b.n⟧)"),
    ("python", "    elif a:\n        ⟦s = f()\n        g(s)→t = f()\n        g(t)⟧\n    else:"),
    ("python", "@@ -1 +1,2 @@\n-a()\n+⟦b() # x→b() # y⟧\n"),
    ("python", "⟦```python\nX = a * 2\n```→X = a * 2⟧"),
    ("javascript", "f(⟦'a'→`a`⟧); /* ⟦one→two⟧ */ // ⟦red→blue⟧"),
    ("javascript", "⟦go();→go()⟧\nstop();"),
    ("javascript", "if (a) {\n⟦  b();→b();⟧\n}"),
    ("javascript", "function f() {\n  ⟦let a = g();\n  h(a.a);→let b = g();\n  h(b.a);⟧\n}"),
    ("javascript", "xs.map(⟦(l) => l.id→(item) => item.id⟧);"),
    ("typescript", "function f() { ⟦let n: number = 1; return n;→let k: number = 1; return k;⟧ }"),
    ("go", "func f() {\n\t⟦v, err := g()\n\th(v, err)→w, err := g()\n\th(w, err)⟧\n}"),
    ("go", "// ⟦Load reads→Load writes⟧\nfunc f() { g(⟦\"a\"→`a`⟧) }"),
    ("rust", "/// ⟦Sums→Counts⟧\nfn f() -> u8 { ⟦let mut w = g(); w→let mut v = g(); v⟧ }"),
    ("java", "/** ⟦Valid→Late⟧ */\nint f() { ⟦int n = g(); return n;→int k = g(); return k;⟧ }"),
    ("markdown", "```bash\nmake  # ⟦builds→cleans⟧\n```"),
    ("markdown", "```sql\n⟦SELECT→select⟧ 1\n```"),
]  # fmt: skip

DIFFERENT = [
    ("prose", "Has ⟦35→53⟧ rows.", ["53"]),
    ("prose", "Has ⟦10,000→10⟧ rows.", ["10"]),
    ("prose", "Has ⟦1,500→1.500⟧ rows.", ["1.500"]),
    ("prose", "Has ⟦3.5→35⟧ rows.", ["35"]),
    ("prose", "Has ⟦3-5→35⟧ rows.", ["35"]),
    ("prose", "Has ⟦2 million→2 billion⟧ rows.", ["billion"]),
    ("prose", "Costs ⟦$4→€4⟧.", ["€"]),
    ("prose", "Opens at ⟦3 pm→3 am⟧.", ["am"]),
    ("prose", "Needs ⟦v3.1→v3.10⟧.", ["v3.10"]),
    ("prose", "Needs version ⟦3.10→3.1⟧.", ["3.1"]),
    ("prose", "Fernbox ⟦3.1→3.10⟧ is out.", ["3.10"]),
    ("prose", "Needs **Node.js** ⟦18.2→18.20⟧ or later.", ["18.20"]),
    ("prose", "Needs numpy ⟦1.2→1.20⟧.", ["1.20"]),
    ("prose", "Needs Spring ⟦5.1→5.10⟧.", ["5.10"]),
    ("prose", "Needs `quillet` ⟦2.1→2.10⟧.", ["2.10"]),
    ("prose", "需要版本⟦3.1→3.10⟧。", ["3.10"]),
    ("prose", "Draws 5 ⟦mW→MW⟧.", ["MW"]),
    ("prose", "Draws ⟦5mW→5MW⟧.", ["5MW"]),
    ("prose", "Draws ⟦5 mW→5MW⟧.", ["5MW"]),
    ("prose", "Given in ⟦Mb→MB⟧.", ["MB"]),
    ("prose", "Waits 5 ⟦ms→Ms⟧.", ["Ms"]),
    ("prose", "Sends 5 ⟦Gbps→GBps⟧.", ["GBps"]),
    ("prose", "See /etc/⟦App→app⟧/conf.", ["app"]),
    ("prose", "See ⟦README.md→readme.md⟧.", ["readme"]),
    ("prose", "Set ⟦MAX_SIZE→max_size⟧.", ["max_size"]),
    ("prose", "Call `⟦getUser→getuser⟧`.", ["getuser"]),
    ("prose", "Call ⟦getUser→getuser⟧ first.", ["getuser"]),
    ("prose", "Needs Rust ⟦0.1→0.10⟧.", ["0.10"]),
    ("prose", "Waits 5 ⟦seconds→minutes⟧.", ["minutes"]),
    ("prose", "On the ⟦first→third⟧ of March 2020.", ["third"]),
    ("bash", "gzip ⟦\"$f\"→'$f'⟧", ["'"]),
    ("prose", "Pass ⟦-v→-V⟧.", ["V"]),
    ("prose", "Pass ⟦--dry-run→--dryrun⟧.", ["dryrun"]),
    ("prose", "See logs/⟦01→1⟧/out.", ["1"]),
    ("python", "x = ⟦Path→path⟧(a)", ["path"]),
    ("python", "def f():\n    ⟦n = 1→m = 1⟧\n    return n", ["m"]),
    ("python", "def f(m):\n    ⟦n = 1\n    return n→m = 1\n    return m⟧", ["m", "m"]),
    ("python", "def f():\n    return ⟦limit→bound⟧", ["bound"]),
    ("python", "def f(self):\n    self.⟦size→length⟧ = 1", ["length"]),
    ("python", "f(⟦size→length⟧=1)", ["length"]),
    ("python", "class A:\n    ⟦size→length⟧ = 1", ["length"]),
    ("python", "⟦TIMEOUT→DEADLINE⟧ = 1", ["DEADLINE"]),
    ("python", "def ⟦load→read⟧():\n    pass", ["read"]),
    ("javascript", "function f() { ⟦let a = 1; return {a};→let b = 1; return {b};⟧ }", ["b", "b"]),
    ("rust", "fn f() -> u8 { ⟦g()→g();⟧ }", [";"]),
]  # fmt: skip


def assert_all_no_op(found, marked):
    assert found == ["!no_op"] * marked.count("⟦")


@pytest.mark.parametrize("marked", SAME_PROSE)
def test_respelled_prose(marked):
    assert_all_no_op(outcome(marked), marked)


@pytest.mark.parametrize(("language", "marked"), SAME_BY_LANGUAGE)
def test_values_respelled_in_other_languages(language, marked):
    assert_all_no_op(outcome(marked, language=language), marked)


@pytest.mark.parametrize(("kind", "marked"), SAME_CODE)
def test_respelled_code(kind, marked):
    assert_all_no_op(outcome(marked, kind), marked)


@pytest.mark.parametrize(("kind", "marked", "expected"), DIFFERENT)
def test_changes_that_only_look_like_respellings(kind, marked, expected):
    assert outcome(marked, kind) == expected


def test_the_context_shows_that_a_lower_case_word_is_a_product():
    marked = "It ran on quillet ⟦2.1→2.10⟧."

    assert outcome(marked, context="quillet==2.1") == ["2.10"]
    assert outcome(marked, context="") == ["!no_op"]


def test_a_variable_that_the_request_names_cannot_be_renamed_freely():
    marked = "def f(⟦size):\n    return size→n):\n    return n⟧"

    assert outcome(marked, "python") == ["!no_op"]
    assert outcome(marked, "python", question="Add a `size` parameter.") == ["n", "n"]
