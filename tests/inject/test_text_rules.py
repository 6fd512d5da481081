import re
from dataclasses import replace

import pytest

from spansmith.pipeline.inject.stage import can_inject, inject
from spansmith.pipeline.llm.ask import Asker
from spansmith.pipeline.records import Applied, Example, Gold, Rejection
from spansmith.pipeline.settings import Settings


def edited(answer, target, more="", context=None, **fields):
    """The answers that some seeds give for one target. The context holds the answer."""
    gold = Gold("x", "g", context or f"{answer}\n\n{more}", answer=answer, **fields)
    all_settings = [
        Settings(seed=n, inject={"mix": {target: 1}, "max_edits": 1}) for n in range(12)
    ]
    results = [inject(gold, settings, Asker(), split="train") for settings in all_settings]
    return {result.answer for result in results if isinstance(result, Example)}


def test_numbers_change_by_digit_or_magnitude_in_their_own_format():
    answers = edited("The hall seats 10,000 guests.", "contradiction/numerical")

    assert answers & {"The hall seats 1,000 guests.", "The hall seats 100,000 guests."}
    assert all(re.fullmatch(r"The hall seats \d{1,3},000 guests\.", answer) for answer in answers)


def test_a_value_that_the_context_does_not_state_is_left_alone():
    assert not edited("The hall has 35 doors.", "contradiction", context="The hall has many doors.")


@pytest.mark.parametrize(
    ("language", "answer"),
    [
        ("en", "The hall seats over 300 guests."),
        ("en", "The hall seats about $300 guests."),
        ("en", "The tool needs Python 3.8 or later."),
        ("en", "The tool needs numpy>=1.20 installed."),
        ("en", "The hall seats 300+ guests."),
        ("de", "Die Halle fasst rund 300 Gäste."),
        ("zh", "大厅可以容纳300多名客人。"),
        ("ja", "ホールには約300人が入る。"),
    ],
)
def test_bounds_and_estimates_are_left_alone(language, answer):
    assert not edited(answer, "contradiction", language=language)


def test_a_range_still_runs_upwards_and_a_share_stays_under_100():
    for answer in edited("Yields rise from 90% to 95% in summer.", "contradiction/numerical"):
        low, high = map(int, re.findall(r"\d+", answer))
        assert low < high <= 100


def test_ordinals_keep_their_ending():
    answers = edited("She came 21st in the race.", "contradiction/numerical")

    assert answers
    assert all(re.search(r"[2-9]1st", answer) for answer in answers)


def test_a_date_stays_a_real_date():
    answers = edited("The mill closed on 31 March 1998.", "contradiction/temporal")

    assert len(answers) > 3
    assert not any(re.search("31 (Feb|Apr|Jun|Sep|Nov)", answer) for answer in answers)


def test_a_person_is_swapped_for_a_person_who_plays_no_part():
    more = "Anna Berg also designed the old mill. Laura Voss sang. Peter Holm ran. Lund University."

    answers = edited("The old mill was designed by Mary Stone.", "contradiction/entity", more)

    assert answers == {"The old mill was designed by Laura Voss."}


def test_another_member_of_the_same_list_is_no_error():
    context = "The plant grows wild in France, Spain and Italy."

    answers = edited("The plant grows wild in France.", "contradiction/entity", context=context)

    assert answers
    assert not any(re.search("Spain|Italy", answer) for answer in answers)


def test_countries_are_swapped_in_chinese():
    answers = edited("这座桥位于法国的山区。", "contradiction/entity", language="zh")

    assert answers
    assert all(re.fullmatch("这座桥位于(?!法国).+的山区。", answer) for answer in answers)


def test_relations_flip_only_where_the_opposite_is_not_stated_too():
    answer = "Grain prices increased that winter."

    assert edited(answer, "contradiction/relational") == {"Grain prices decreased that winter."}
    assert not edited(answer, "contradiction/relational", "Grain prices decreased that winter too.")


def test_negation_is_the_last_resort():
    assert edited("The parser is not safe for threads.", "contradiction") == {
        "The parser is safe for threads."
    }
    assert not any(" not " in a for a in edited("The parser is 12 years old.", "contradiction"))


def test_a_cell_takes_the_value_of_another_row():
    table = "| name | colour of the leaf |\n|---|---|\n| oak tree | brown |"

    answers = edited(table, "contradiction/value", context=table + "\n| fir | grey |")

    assert answers == {table.replace("brown", "grey")}


def test_invented_identifiers_keep_their_style_and_use_the_vocabulary_of_the_item():
    answers = edited("Call `set_device` first.", "fabricated_reference", "See `active_device`.")

    assert "Call `set_active_device` first." in answers
    assert all(re.fullmatch(r"Call `[a-z_]+` first\.", answer) for answer in answers)


def test_an_invented_path_keeps_its_folder_and_suffix():
    answers = edited(
        "It failed in src/app/load_data.py today.", "fabricated_reference", modality="tool_output"
    )

    assert answers
    assert all(re.search(r" src/app/\w+\.py ", answer) for answer in answers)


def test_an_invented_table_is_one_that_the_context_lacks():
    answers = edited("Scores are in Table 2.", "fabricated_reference/section", "Table 3: Sizes")

    assert answers
    assert answers <= {f"Scores are in Table {number}." for number in (4, 5, 6, 7)}


def test_invented_people_share_no_word():
    answers = edited("It was shown by Okafor et al. (2019).", "fabricated_reference/entity")

    assert len(answers) == 12


@pytest.mark.parametrize(
    ("answer", "pattern"),
    [
        ("The ferry sank near the coast in 1994.", r"coast in [A-Z][a-z]+ 1994"),
        ("It is sold in Peru, Chile and Cuba.", r"Peru, [A-Z][\w ]+, Chile and"),
        ("Quill is a library for forms.", r"is a [a-z -]+ library"),
    ],
)
def test_additions_fit_into_the_sentence(answer, pattern):
    answers = edited(answer, "unsupported_addition")

    assert answers
    assert all(re.search(pattern, answer) for answer in answers)


HALL = Gold("x", "g", "The hall has 35 doors. Its roof is 12 m high.")
HALL = replace(HALL, answer=HALL.context)


def test_can_inject_counts_the_users_filters():
    def never(gold, applied):
        return Rejection("mine")

    assert can_inject(HALL, Settings())
    assert not can_inject(HALL, Settings(), [never])
    assert inject(HALL, Settings(), Asker(), split="train", filters=[never]).reason == "no_site"


def test_the_search_is_not_repeated():
    judged, settings = [], Settings(inject={"max_edits": 1})
    filters = [lambda gold, applied: judged.append(applied)]

    assert can_inject(HALL, settings, filters)
    example = inject(HALL, settings, Asker(), split="train", filters=filters)

    assert [applied.answer for applied in judged] == [example.answer]
    assert example.metadata["edits_by"] == "rules"


def test_another_edit_is_tried_when_verification_turns_one_down():
    seen = []

    def confirm(applied):
        seen.append(applied.answer)
        refused = Applied(HALL.answer, dropped=((0, Rejection("still_true")),))
        return (refused if len(seen) == 1 else applied), {}

    settings = Settings(verify="joint", inject={"max_edits": 1})
    example = inject(HALL, settings, Asker(), split="train", confirm=confirm)

    assert example.answer == seen[1] != seen[0]
    assert example.metadata["tries"] == 2


def test_a_respelled_value_is_still_edited():
    metadata = {"reworded": [{"from": "three", "to": "3"}]}
    context = "The great hall has three doors."

    assert edited("The great hall has 3 doors.", "contradiction", "", context, metadata=metadata)


def test_an_exit_code_stays_a_usual_one():
    fields = {"modality": "tool_output", "metadata": {"exit_code": 2}}
    answers = edited("The command exits with code 2.", "contradiction", "", "exit 2", **fields)

    assert answers == {"The command exits with code 1."}


def test_line_numbers_keep_their_order():
    answer = "Line 14 reads `a`. Line 15 reads `b`."
    answers = edited(answer, "contradiction/numerical", modality="tool_output")
    numbers = [[int(number) for number in re.findall(r"\d+", one)] for one in answers]

    assert numbers
    assert all(first < second for first, second in numbers)


@pytest.mark.parametrize(
    "answer",
    ["The runs were changed to better check results.", "Versioning is made possible by Xet."],
)
def test_a_set_phrase_is_not_turned_into_nonsense(answer):
    assert not any(re.search("worse|impossible", new) for new in edited(answer, "contradiction"))


def test_a_numbered_name_does_not_become_number_zero():
    answers = edited("They added support for Python 3.", "contradiction/numerical")
    assert answers
    assert "They added support for Python 0." not in answers
