import re

import pytest

from spansmith.pipeline.code_facts import CodeFacts, Names
from spansmith.pipeline.inject.stage import inject
from spansmith.pipeline.llm.ask import Asker
from spansmith.pipeline.records import Example, Gold
from spansmith.pipeline.settings import Settings


def examples(code, target, language="python", context="", request="", changed=None, members=None):
    start = code.index(changed or code)
    facts = CodeFacts(
        editable=((0, len(code)),),
        changed=((start, start + len(changed or code)),),
        members=members or {},
    )
    gold = Gold("x", "g", context, request, code, "code", code_language=language, code=facts)
    all_settings = [Settings(seed=n, inject={"mix": {target: 1}, "max_edits": 1}) for n in range(8)]
    results = [inject(gold, settings, Asker(), split="train") for settings in all_settings]
    return [result for result in results if isinstance(result, Example)]


def edited(*arguments, **fields):
    return {example.answer for example in examples(*arguments, **fields)}


@pytest.mark.parametrize(
    ("language", "code", "negated"),
    [
        ("python", "if order.paid:\n    ship(order)", "if not order.paid:"),
        ("javascript", "if (order.paid) {\n  ship(order);\n}", "if (!order.paid) {"),
        ("typescript", "if (!order.paid) {\n  stop(order);\n}", "if (order.paid) {"),
        ("go", "func f() {\n\tif order.Paid() {\n\t\tship(order)\n\t}\n}", "if !order.Paid() {"),
        ("rust", "fn f() {\n    if size == limit {\n        stop();\n    }\n}", "size != limit"),
        (
            "java",
            "void f(List<Item> all) {\n  if (size < limit) {\n    add();\n  }\n}",
            "size > limit",
        ),
    ],
)
def test_conditions_flip_in_every_language(language, code, negated):
    [answer] = edited(code, "contradiction/relational", language)

    assert negated in answer


@pytest.mark.parametrize(
    "code",
    [
        "raise ValueError('got %d items' % (count + 1))",
        "label = prefix + name",
        "total = combine(first_part, second_part)",
        "frame = build(rows, copy=False)",
        "time.sleep(30)",
    ],
)
def test_what_may_be_equivalent_or_undecidable_is_left_alone(code):
    assert not edited(code, "contradiction")


def test_a_number_changes_where_the_request_states_it():
    answers = edited("time.sleep(30)", "contradiction/numerical", request="Wait 30 seconds.")

    assert answers
    assert all(re.fullmatch(r"time\.sleep\(\d+\)", answer) for answer in answers)


def test_arguments_swap_against_a_signature_of_the_context():
    code, context = (
        "result = self.transfer(sender, receiver)",
        "def transfer(self, sender, receiver):",
    )

    assert edited(code, "contradiction/entity", context=context) == {
        "result = self.transfer(receiver, sender)"
    }


def test_changed_lines_come_first():
    code = "if a == b:\n    stop()\nif size > limit:\n    trim()"

    found = examples(code, "contradiction", changed="if size > limit:")

    assert {example.answer for example in found} == {code.replace(">", "<")}
    assert found[0].metadata["on_changed_lines"] == [True]


def test_an_invented_method_is_proven_absent_and_never_an_inherited_one():
    real = frozenset({"get_user", "fetch_user", "find_user", "lookup_user", "get_account"})
    code, context = "current = self.get_user(request.token)", "def get_user(self, token): ..."

    found = examples(
        code,
        "fabricated_reference/identifier",
        context=context,
        members={"self": Names("Shop", real, True)},
    )

    assert len(found) == 8
    for example in found:
        assert example.metadata["proof"][0]["status"] == "absent"
        assert example.answer[example.spans[0].start : example.spans[0].end] not in real


def test_a_member_that_is_being_defined_is_not_renamed():
    assert not edited("self.user_name = None", "fabricated_reference", context="self.user_name")


@pytest.mark.parametrize(
    ("language", "code", "context", "added"),
    [
        (
            "python",
            "def ship(orders):\n    for order in orders:\n        pack(order)\n        send(order)",
            "if paper and order.is_gift:\n    wrap(order)",
            "pack(order)\n        if order.is_gift:\n            continue\n",
        ),
        (
            "go",
            "func ship(order Order) {\n\tif order.Paid {\n\t\treturn\n\t}\n}",
            "\tif order.IsGift() {",
            "if order.Paid && order.IsGift() {",
        ),
        (
            "java",
            "void ship(Order order) {\n  send(order, courier, Priority.NORMAL);\n}",
            "    order.insured = true;",
            "NORMAL);\n  order.insured = false;\n",
        ),
    ],
)
def test_additions_are_made_of_real_names_in_scope(language, code, context, added):
    [answer] = edited(code, "unsupported_addition", language, context)

    assert added in answer


def test_an_addition_never_borrows_a_member_of_another_class():
    code = "def ship(self, order):\n    if order:\n        self.send(order, self.courier)"
    context = "    self.insured = True\n    self.folded = True\n    if self.is_flat:\n        pass"
    members = {"self": Names("Shop", frozenset({"send", "courier", "insured"}), True)}

    answers = edited(code, "unsupported_addition", context=context, members=members)

    assert set(re.findall(r"self\.(\w+)", "\n".join(answers))) == {"send", "courier", "insured"}
