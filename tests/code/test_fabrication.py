import pickle

import pytest

from spansmith.filters.fabrication import prove_fabrication
from spansmith.pipeline.labels.apply import apply_edits
from spansmith.pipeline.records import Edit, Gold

FILES = {
    "base.py": """
        class Base:
            def reload(self):
                self.loaded_at = 1


        class Magic:
            def __getattr__(self, name):
                return name

            def known(self):
                pass


        def send(text, *, retries=1, urgent=False):
            pass


        def relay(text, **options):
            pass
    """,
    "elsewhere.py": "class Far:\n    def distant_member(self):\n        pass\n",
    "cart.py": """
        import os
        from typing import Any
        from base import Base, Magic, relay, send


        class Cart(Base):
            def save(self):
                pass

            def run(self, thing, anything: Any):
                return 0
    """,
}
CODE = """self.save()
        Magic().known()
        thing.poke()
        anything.prod()
        send("a", retries=2)
        relay("b", loud=True)
        os.getcwd()"""


@pytest.fixture
def gold(project):
    project.commit(FILES)
    return project.change("cart.py", "return 0", CODE)


CASES = [
    ("self.save()", "self.persist()", "absent", "Cart has no `persist`"),
    ("save", "reload", "exists", "Cart has `reload`"),
    ("self.save()", "self.loaded_at", "exists", "Cart has `loaded_at`"),
    ("self.save()", "self.distant_member()", "unknown", "a subclass may have it"),
    ("self.save()", "self.fresh = 1", "unknown", "brings in no name"),
    ("self.save()", "kept = self.reload()", "exists", "Cart has `reload`"),
    ("known", "conjured", "unknown", "may have others"),
    ("poke", "nudge", "unknown", "the type of `thing` is not known"),
    ("prod", "nudge", "unknown", "the type of `anything` is not known"),
    ("poke", "distant_member", "exists", "the repository has"),
    ("poke", "append", "exists", "Python's own types"),
    ("retries=2", "attempts=2", "absent", "send takes no `attempts`"),
    ("retries=2", "urgent=2", "exists", "send takes `urgent`"),
    ("loud=True", "shout=True", "unknown", "may take any keyword"),
    ("getcwd", "get_cwd", "absent", "os has no `get_cwd`"),
    ("getcwd", "getpid", "exists", "os has `getpid`"),
    ('send("a"', 'dispatch("a"', "absent", "neither in scope nor"),
    ('send("a"', 'print("a"', "exists", "in scope"),
    ('"a"', '"invented_key"', "unknown", "brings in no name"),
]


def test_proofs(gold):
    for original, hallucinated, status, detail in CASES:
        proof = prove_fabrication(gold, Edit(original, hallucinated))

        assert (hallucinated, proof.status) == (hallucinated, status)
        assert detail in proof.detail


def test_a_real_member_that_the_context_lacks_is_rejected_as_present(gold):
    applied = apply_edits(gold, [Edit("getcwd", "getpid", "fabricated_reference", "attribute")])

    assert "getpid" not in gold.context
    assert [rejection.reason for _, rejection in applied.dropped] == ["context_present"]


def test_a_go_struct_has_only_what_it_declares(project):
    project.commit(
        {
            "a.go": "package a\ntype T struct{ n int }\nfunc (t T) F() int {\n\treturn 0\n}\n",
            "b.go": "package a\nfunc (t T) Size() int { return 1 }\n",
        }
    )
    gold = project.change("a.go", "return 0", "return t.n")

    assert prove_fabrication(gold, Edit("t.n", "t.count")).status == "absent"
    assert prove_fabrication(gold, Edit("t.n", "t.Size()")).status == "exists"


def test_without_a_repository_nothing_is_proved():
    assert prove_fabrication(Gold("1", "g", "", answer="a.b"), Edit("b", "c")).status == "unknown"


def test_facts_survive_pickling(gold):
    assert "distant_member" in pickle.loads(pickle.dumps(gold)).code.repository
