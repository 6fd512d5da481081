import json

import pytest

from tests.metrics.rows import dataset, row, write_lines

RIGHT = [
    {
        "id": "wiki/1",
        "spans": [{"start": 2, "end": 4, "category": "Contradiction", "subcategory": "numerical"}],
        "score": 0.9,
    },
    {"id": "wiki/2", "spans": [], "score": 0.1},
    {"id": "human/1", "spans": [{"start": 0, "end": 4}], "score": 0.8},
]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return dataset(
        tmp_path_factory.mktemp("evaluate"),
        row("wiki/1", "😀 «35» years", metadata={"form": "a|b"}),
        row("wiki/2", "0123456789"),
        row("human/1", "«Oslo» it is", kind=()),
        row("wiki/3", "Not tested", split="train"),
    )


@pytest.fixture
def evaluate(cli, folder, tmp_path):
    return lambda lines, *flags: cli(
        "evaluate", folder, write_lines(tmp_path / "p.jsonl", *lines), *flags
    )


def test_right_predictions_score_one_beside_the_baseline(evaluate):
    report = json.loads(evaluate(RIGHT, "--json").out)

    names = "span_precision span_recall span_f1 example_f1 iou category_f1 subcategory_f1 auroc"
    assert {report["all"][name] for name in names.split()} == {1.0}
    assert report["all"]["fpr_at_95_recall"] == 0
    assert report["all"]["intervals"]["span_f1"] == [1.0, 1.0]
    assert report["all"]["baseline"]["span_precision"] == 6 / 30
    assert report["all"]["baseline"]["example_f1"] == 0.8
    assert {name: block["rows"] for name, block in report["sources"].items()} == {
        "human": 1,
        "wiki": 2,
    }
    assert {name: block["rows"] for name, block in report["categories"].items()} == {
        "contradiction": 2,
        "untyped": 2,
    }


def test_what_a_slice_cannot_show_is_null(evaluate):
    human = json.loads(evaluate(RIGHT, "--json").out)["sources"]["human"]

    assert (human["category_f1"], human["auroc"], human["intervals"]) == (None, None, {})


def test_flagging_nothing_scores_zero_and_has_no_ranking(evaluate):
    lines = [{"id": line["id"], "spans": []} for line in RIGHT]

    overall = json.loads(evaluate(lines, "--json").out)["all"]

    assert (overall["span_precision"], overall["span_f1"], overall["iou"]) == (0, 0, 1 / 3)
    assert "auroc" not in overall


@pytest.mark.parametrize(
    ("lines", "kind", "named"),
    [
        (RIGHT[1:], "missing", "wiki/1"),
        ([*RIGHT, {"id": 7, "spans": []}], "unknown", "7"),
        ([*RIGHT, RIGHT[1]], "repeated", "wiki/2"),
        ([*RIGHT, {"id": "wiki/2"}], "malformed", "line 4 (spans: Field required)"),
        (
            [{**RIGHT[0], "spans": [{"start": 2, "end": 11}]}, *RIGHT[1:]],
            "out_of_range",
            "wiki/1 (2-11 of 10 characters)",
        ),
    ],
)
def test_a_faulty_file_is_named_and_scored_only_on_request(evaluate, lines, kind, named):
    refused, scored = evaluate(lines, "--json"), evaluate(lines, "--json", "--lenient")

    assert (refused.status, refused.out) == (1, "")
    assert named in refused.err
    assert named in scored.err
    assert json.loads(scored.out)["problems"] == {kind: [named]}


@pytest.mark.parametrize(
    ("lines", "problems"),
    [
        ([*RIGHT, {"id": "wiki/3", "spans": []}], {"other_split": ["wiki/3"]}),
        ([{"id": "wiki/1", "spans": [], "error": "refused"}, *RIGHT[1:]], {"failed": ["wiki/1"]}),
        ([{"id": "wiki/1", "spans": []}, *RIGHT[1:]], {"unscored": ["wiki/1"]}),
    ],
)
def test_lesser_problems_are_named_beside_the_scores(evaluate, lines, problems):
    ran = evaluate(lines, "--json")

    assert json.loads(ran.out)["problems"] == problems
    assert next(iter(problems.values()))[0] in ran.err


def test_a_comparison_is_paired(evaluate, tmp_path):
    misses_one = [{**RIGHT[0], "spans": []}, *RIGHT[1:]]
    other = write_lines(tmp_path / "other.jsonl", *misses_one)

    better = json.loads(evaluate(RIGHT, "--json", "--compare", other).out)["all"]
    same = json.loads(evaluate(misses_one, "--json", "--compare", other).out)["all"]

    assert better["compared"]["span_recall"] == 4 / 6
    assert better["difference"]["span_recall"] == pytest.approx(2 / 6)
    assert same["intervals"]["span_recall"] == [0, 1]
    assert same["difference"]["intervals"]["span_recall"] == [0, 0]


def test_tables_keep_the_two_levels_apart(evaluate):
    spans, answers = evaluate(RIGHT).out.split("Answer level")

    assert "flag everything 0.200 1.000 0.333" in " ".join(spans.split())
    assert "flag everything 0.667 1.000 0.800" in " ".join(answers.split())


def test_markdown_by_a_metadata_key_keeps_names_as_text(evaluate):
    out = evaluate(RIGHT, "--markdown", "--by", "form").out

    assert r"| form a\|b: 1 of 1 hallucinated, groups 1 | predictions | 1.000 |" in out


@pytest.mark.parametrize(
    "flags", [("--by", "colour"), ("--split", "dev"), ("--json", "--markdown")]
)
def test_bad_usage_exits_with_two(evaluate, flags):
    assert evaluate(RIGHT, *flags).status == 2
