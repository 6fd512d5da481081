"""The real members, keywords and names around an answer, for injectors and proofs."""

from dataclasses import replace

from spansmith.pipeline.code_facts import CodeFacts, NameFilter, Names
from spansmith.sources.code.changes import ChangedFile
from spansmith.sources.code.grounding.modules import Module
from spansmith.sources.code.grounding.references import Reference, References
from spansmith.sources.code.grounding.resolver import Foreign, Place, Resolver, Symbol, Target
from spansmith.sources.code.parsing.outline import STAR
from spansmith.sources.code.parsing.source import Source
from spansmith.sources.code.renderings import Answer

_LONGEST_KEY = 200  # characters of an expression
_ABSTRACT_TYPES = ("typing.pyi", "_typeshed/__init__.pyi")
_JAVA_OBJECT = frozenset(
    [
        "class",
        "clone",
        "equals",
        "finalize",
        "getClass",
        "hashCode",
        "length",
        "notify",
        "notifyAll",
        "this",
        "toString",
        "wait",
    ]
)


def code_facts(
    answer: Answer,
    files: list[ChangedFile],
    references: References,
    resolver: Resolver,
    repository: NameFilter,
) -> CodeFacts:
    reader = _Reader(resolver)
    members: dict[str, list[Names | None]] = {}
    keywords: dict[str, list[Names | None]] = {}
    for reference in references.found:
        if 0 < len(reference.use.receiver) <= _LONGEST_KEY:
            members.setdefault(reference.use.receiver, []).append(reader.members(reference))
        if 0 < len(reference.use.callee) <= _LONGEST_KEY:
            keywords.setdefault(reference.use.callee, []).append(reader.keywords(reference))
    for file, piece in answer.pieces:  # an edit may use `self` where the answer does not
        own = resolver.enclosing_class(file.source, piece.new[1] - 1)
        if own and file.source.language.name == "python":
            instance = Symbol(own.source, own.definitions, instance=True)
            members.setdefault("self", []).append(reader.members_of(instance, file.source))
    sources = dict.fromkeys(file.source for file, _ in answer.pieces)
    scopes: list[Names | None] = [reader.scope(source) for source in sources]
    scopes.append(Names("", frozenset(references.local_names), complete=True))
    removed = (
        line.strip()
        for file in files
        if file.old
        for change in file.changes
        for line in file.old.lines[slice(*change.old)]
    )
    return CodeFacts(
        editable=tuple(answer.editable),
        changed=tuple(answer.changed),
        removed_lines=tuple(dict.fromkeys(filter(None, removed))),
        members={key: names for key, found in members.items() if (names := _union(found))},
        keywords={key: names for key, found in keywords.items() if (names := _union(found))},
        scope=_union(scopes),
        repository=repository,
    )


def _union(found: list[Names | None]) -> Names | None:
    """One spelling, such as `self`, can stand for different things in one answer."""
    known = list(dict.fromkeys(names for names in found if names))
    if not known or (len(known) == 1 and None not in found):
        return known[0] if known else None
    return Names(
        " or ".join(dict.fromkeys(names.owner for names in known if names.owner)),
        frozenset().union(*(names.names for names in known)),
        complete=all(names and names.complete for names in found),
        extensible=any(names.extensible for names in known),
        hinted=frozenset().union(*(names.hinted for names in known)),
        stubbed=any(names.stubbed for names in known),
    )


class _Reader:
    def __init__(self, resolver: Resolver) -> None:
        self._resolver = resolver
        self._modules = resolver.modules
        self._members: dict[Target, Names | None] = {}

    def members(self, reference: Reference) -> Names | None:
        names = self.members_of(reference.owner, reference.source) if reference.owner else None
        if names and reference.name not in names.names:
            # Working code uses a member that was not found, so the list cannot be whole.
            return replace(names, names=names.names | {reference.name}, complete=False)
        if names and names.extensible and _is_narrowed(reference):
            return replace(names, complete=False)
        return names

    def members_of(self, owner: Target, user: Source) -> Names | None:
        if isinstance(owner, Foreign):
            return None
        if owner not in self._members:
            self._members[owner] = (
                self._module(owner) if isinstance(owner, Module) else self._class(owner, user)
            )
        return self._members[owner]

    def _class(self, symbol: Symbol, user: Source) -> Names:
        ancestry = self._resolver.ancestry(symbol)
        language = symbol.source.language
        names = set(_JAVA_OBJECT if language.name == "java" else ())
        # What is declared a `Sequence` or an `IO` is always something more.
        is_abstract = symbol.source.library and symbol.source.path in _ABSTRACT_TYPES
        complete = ancestry.complete and language.closed and not is_abstract
        hinted = set(() if symbol.instance or language.name != "python" else ("mro",))
        for source, definition in ancestry.classes:
            names.update(source.members_of(definition))
            hinted |= source.hinted(definition)
            if not symbol.instance and "ABC" in source.lines[definition.head[0]]:
                hinted.add("register")
            for _, members in self._resolver.parts((source, definition), user):
                names.update(members)
            if language.name == "go":  # an embedded type is a field as well
                names.update(base[-1] for base in definition.bases if base)
            complete = complete and not source.is_dynamic(definition)
        extensible = symbol.instance and language.name != "go"
        stubbed = any(_is_stub(source) for source, _ in ancestry.classes)
        owner = symbol.definitions[0].name
        return Names(owner, frozenset(names), complete, extensible, frozenset(hinted), stubbed)

    def _module(self, module: Module) -> Names:
        names, complete = self._modules.submodule_names(module), bool(module.paths)
        seen = set(self._modules.sources(module))
        stubbed = any(map(_is_stub, seen))
        for source in self._modules.sources(module):
            if source.language.folder_is_package:
                names.update(n for n, found in source.members.items() if not found[0].owner)
                complete &= source.language.closed
            else:
                complete &= self._add_globals(source, names, seen)
        return Names(module.name, frozenset(names), complete, False, _hinted(seen), stubbed)

    def scope(self, source: Source) -> Names:
        names: set[str] = set()
        seen = {source}
        complete = self._add_globals(source, names, seen)
        if source.language.folder_is_package:
            names |= self._module(self._modules.package(source)).names
        # Other languages have globals and preludes of which there is no list here.
        complete &= source.language.name == "python"
        return Names(source.path, frozenset(names), complete, hinted=_hinted(seen))

    def _add_globals(self, source: Source, names: set[str], seen: set[Source]) -> bool:
        """Add a file's top-level names, and say whether those are all."""
        names.update(source.members)
        complete = source.language.closed and not source.is_dynamic()
        for found in source.imports():
            if found.bound != STAR:
                names.add(found.bound)
                continue
            module = self._modules.find(found.module, source)
            # A wide tree of star imports is not worth opening: the repository's filter covers it.
            if module is None or len(seen) > 4:
                complete = False
                continue
            for other in self._modules.sources(module):
                if other not in seen:
                    seen.add(other)
                    complete &= self._add_globals(other, names, seen)
        return complete

    def keywords(self, reference: Reference) -> Names | None:
        target = reference.target
        if not isinstance(target, Symbol) or reference.by_name:
            return None
        if target.source.language.name != "python":
            return None
        callees, certain, fields = [target], True, set[str]()
        if target.definitions[0].kind == "class":
            callees = constructors(target, self._resolver)
            # Beside a class's own `__init__`, the `__new__` of a built-in base decides nothing.
            callees = [c for c in callees if c.source.path != "builtins.pyi"] or callees
            ancestry = self._resolver.ancestry(target)
            certain = ancestry.complete and not any(s.detail(d).open for s, d in ancestry.classes)
            if fields := _dataclass_fields(ancestry.classes):
                callees = [callee for callee in callees if not callee.source.library]
        functions = [callee.source.detail(d) for callee in callees for d in callee.definitions]
        if not (functions or fields) or any(function.kind != "function" for function in functions):
            return None
        names = {name for function in functions for name in function.parameters} - {"self", "cls"}
        complete = certain and not any(function.open for function in functions)
        return Names(target.definitions[0].qualified_name, frozenset(names | fields), complete)


def _is_narrowed(reference: Reference) -> bool:
    """Whether the code tests the object for a narrower type than the one declared."""
    around = reference.source.around(reference.use.line)
    lines = reference.source.lines[slice(*around.lines)] if around else ()
    return f"isinstance({reference.use.receiver}," in "".join(lines)


def _is_stub(source: Source) -> bool:
    return source.path.endswith(".pyi") and source.path not in ("builtins.pyi", *_ABSTRACT_TYPES)


def _hinted(sources: set[Source]) -> frozenset[str]:
    return frozenset().union(*(source.hinted() for source in sources))


def _dataclass_fields(classes: tuple[Place, ...]) -> set[str]:
    """The keywords of the `__init__` that `dataclass` writes."""
    return {
        name
        for source, definition in classes
        if "dataclass" in "".join(source.lines[definition.lines[0] : definition.head[0]])
        for name, found in definition.members.items()
        if found[0].kind == "variable"
    }


def constructors(symbol: Symbol, resolver: Resolver) -> list[Symbol]:
    """What calling a class runs."""
    names = ("__init__", "__new__", "constructor", symbol.definitions[0].name)
    found = (
        resolver.member(symbol, name, symbol.source)
        for name in (names[:2] if symbol.source.language.name == "python" else names[2:])
    )
    return [target for target in found if isinstance(target, Symbol)]
