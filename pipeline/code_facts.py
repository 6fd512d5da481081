"""What a code source knows about an answer, for injectors and filters that never see the clone."""

from dataclasses import dataclass, field

Range = tuple[int, int]


@dataclass(frozen=True)
class Names:
    """The real members of a class or module, or the real keywords of a function."""

    owner: str
    names: frozenset[str]
    complete: bool  # False with `__getattr__`, `**kwargs` or a base that could not be read


@dataclass(frozen=True)
class CodeFacts:
    editable: tuple[Range, ...] = ()  # of the answer: new code, without fences or old blocks
    changed: tuple[Range, ...] = ()  # of the answer: the lines that the patch added or changed
    removed_lines: tuple[str, ...] = ()  # the lines that the patch took out, stripped
    members: dict[str, Names] = field(default_factory=dict)  # by receiver: "self", "os.path"
    keywords: dict[str, Names] = field(default_factory=dict)  # by callee: "self.save", "open"
