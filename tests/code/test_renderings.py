from collections import Counter

import pytest

CART = '''
    import math

    __version__ = "1.2.0"


    class Cart:
        def total(self, items):
            """The sum, in cents."""
            cents = sum(items)
            cents += 50
            return cents

        def unused(self):
            return math.pi
'''


@pytest.fixture
def cart(project):
    project.commit({"cart.py": CART, "CHANGES.md": "old\n", "tests/test_cart.py": "x = 1\n"})
    return project


def parts(gold, ranges):
    return [gold.answer[start:end] for start, end in ranges]


def test_function_rendering_shows_the_whole_patched_function(cart):
    gold = cart.change("cart.py", "+= 50", "+= 75")

    assert gold.answer == (
        "In file cart.py, in `Cart`:\n\n```python\n"
        '    def total(self, items):\n        """The sum, in cents."""\n'
        "        cents = sum(items)\n        cents += 75\n        return cents\n```"
    )
    assert parts(gold, gold.code.changed) == ["        cents += 75"]
    assert gold.code.removed_lines == ("cents += 50",)
    assert (gold.group, gold.code_language, gold.to_write) == ("acme/shop", "python", "request")


def test_hunk_rendering_shows_the_new_side_as_whole_statements(project):
    body = "".join(f"    step_{n}(\n        {n},\n    )\n" for n in range(5))
    project.commit({"run.py": f"def run():\n{body}"})

    gold = project.change("run.py", "        2,", "        20,", "hunk")

    assert gold.answer == (
        "In file run.py, in `run`:\n\n```python\n    step_2(\n        20,\n    )\n```"
    )


def test_the_old_block_of_a_replacement_is_not_editable(cart):
    gold = cart.change("cart.py", "+= 50", "+= 75", "replace")

    assert gold.answer == (
        "In file cart.py, replace:\n\n```python\n        cents += 50\n```\n\n"
        "with:\n\n```python\n        cents += 75\n```"
    )
    assert parts(gold, gold.code.editable) == ["        cents += 75"]


def test_an_old_block_grows_until_it_stands_once_in_its_file(project):
    project.commit({"a.py": "def a():\n    return 1\n\n\ndef b():\n    return 1\n"})

    gold = project.change("a.py", "b():\n    return 1", "b():\n    return 2", "replace")

    assert "replace:\n\n```python\ndef b():\n    return 1\n```" in gold.answer


def test_a_removal_is_never_shown_as_a_hunk(cart):
    removal = cart.patch("cart.py", "        cents += 50\n", "")

    assert cart.read(removal, "hunk").reason == "no_rendering"
    assert cart.read(removal, "replace").answer.endswith(
        "```python\n        cents = sum(items)\n```"
    )


def test_a_removed_function_is_shown_in_every_rendering(cart):
    old = "return cents\n\n    def unused(self):\n        return math.pi\n"

    gold = cart.change("cart.py", old, "return cents + 1\n")

    assert "def unused" in gold.answer
    assert "def unused" not in "".join(parts(gold, gold.code.editable))


@pytest.mark.parametrize("rendering", ["function", "hunk", "replace"])
def test_a_helper_that_the_patch_adds_is_in_the_answer_alone(cart, rendering):
    patch = cart.patch("cart.py", "+= 50", "+= fee_in_cents()")
    patch += cart.patch("fees.py", "", "def fee_in_cents():\n    return 75\n")

    gold = cart.read(patch, rendering)

    assert "Create file fees.py:\n\n```python\ndef fee_in_cents():" in gold.answer
    assert "fee_in_cents" not in gold.context
    assert gold.metadata["ungrounded"] == []


def test_a_rendering_that_is_too_long_gives_way_to_another(cart):
    assert (
        cart.change("cart.py", "50", "75", None, max_answer_chars=120).metadata["rendering"]
        == "replace"
    )
    assert cart.change("cart.py", "50", "75", None, max_answer_chars=40).reason == "too_long"


def test_renderings_follow_the_mix(cart):
    rows = [cart.row(cart.patch("cart.py", "50", "75"), instance_id=str(n)) for n in range(100)]

    golds = cart.read_rows(rows, renderings={"function": 4, "replace": 1})

    counts = Counter(gold.metadata["rendering"] for gold in golds)
    assert set(counts) == {"function", "replace"}
    assert 70 <= counts["function"] <= 90


def test_code_that_holds_a_fence_gets_a_longer_one(cart):
    gold = cart.change("cart.py", "cents += 50", 'print("```")', "hunk")

    assert gold.answer.endswith("\n````")


@pytest.mark.parametrize(
    ("path", "old", "new", "why"),
    [
        ("cart.py", "1.2.0", "1.3.0rc1", "version numbers"),
        ("cart.py", "The sum", "The total", "comments"),
        ("cart.py", "+= 50", "+= 50  # postage", "comments"),
        ("cart.py", "sum(items)", "sum(\n            items,\n        )", "formatting"),
        ("CHANGES.md", "old", "new", "documentation"),
        ("tests/test_cart.py", "1", "2", "tests"),
    ],
)
def test_trivial_patches_are_rejected(cart, path, old, new, why):
    rejected = cart.change(path, old, new)

    assert (rejected.reason, rejected.detail) == (
        "trivial",
        f"rows.jsonl:1: the patch changes only: {why}",
    )


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("    done()", "        done()"),
        ("a - b", "b - a"),
        ('"x y"', '"x  y"'),
        ("(3, 7)", "(3, 8)"),
    ],
)
def test_small_changes_of_meaning_are_not_trivial(project, old, new):
    code = 'def f(a, b):\n    if version >= (3, 7):\n        say(a - b, "x y")\n    done()\n'
    project.commit({"f.py": code})

    assert new in project.change("f.py", old, new).answer


@pytest.mark.parametrize(
    ("path", "old", "new", "why"),
    [
        ("setup.py", 'setup("a", version="1.0")', 'setup("a", version="1.1")', "version numbers"),
        ("about.py", "PATCH = 3", "PATCH = 4", "version numbers"),
        ("pyproject.toml", 'version = "1.0"', 'version = "1.1"', "version numbers"),
        ("a.py", "import sys\nimport os", "import os\nimport sys", "the order of imports"),
        ("a.py", "import os\nprepare()", "prepare()\nimport os", None),
        ("a.py", "release_timeout = 5", "release_timeout = 30", None),
        ("a.py", "client.protocol_version = 2", "client.protocol_version = 3", None),
    ],
)
def test_housekeeping_is_told_from_changes_that_look_like_it(project, path, old, new, why):
    project.commit({path: f"{old}\n"})

    result = project.change(path, old, new, None)

    assert getattr(result, "detail", "").partition("only: ")[2] == (why or "")
    assert hasattr(result, "reason") == bool(why)


def test_a_change_to_the_unit_tests_in_a_rust_file_is_trivial(project):
    project.commit({"src/a.rs": "fn f() {}\n\nmod tests {\n    fn t() { check(1); }\n}\n"})

    assert project.change("src/a.rs", "(1)", "(2)").detail.endswith("only: tests")
