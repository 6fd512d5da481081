"""Changes to code that only a syntax tree shows to be empty: renamed locals, spare brackets."""

from collections.abc import Iterator
from functools import lru_cache

from tree_sitter import Node

from spansmith.pipeline.labels.draft import Code
from spansmith.pipeline.labels.units import Unit
from spansmith.pipeline.languages import LANGUAGES, parse

_SCOPES = """module program source_file function_definition lambda list_comprehension
set_comprehension dictionary_comprehension generator_expression function_declaration
function_expression arrow_function method_definition method_declaration func_literal function_item
closure_expression lambda_expression constructor_declaration"""
# Python has no scope below the function.
_INNER_SCOPES = """block statement_block for_statement for_in_statement enhanced_for_statement
for_expression catch_clause if_statement if_expression match_arm"""
# A parent's type, and the field of it that binds a name; "*" for any.
_BINDINGS = """assignment.left for_statement.left for_in_clause.left named_expression.name
as_pattern.alias variable_declarator.name for_in_statement.left catch_clause.parameter
arrow_function.parameter short_var_declaration.left range_clause.left var_spec.name const_spec.name
let_declaration.pattern let_condition.pattern for_expression.pattern match_arm.pattern
enhanced_for_statement.name resource.name catch_formal_parameter.name lambda_expression.parameters
parameters.* lambda_parameters.* formal_parameters.* closure_parameters.* inferred_parameters.*
typed_parameter.* default_parameter.name typed_default_parameter.name required_parameter.pattern
optional_parameter.pattern parameter_declaration.name parameter.pattern formal_parameter.name"""
_PATTERNS = """pattern_list tuple_pattern list_pattern array_pattern expression_list mut_pattern
as_pattern_target list_splat_pattern dictionary_splat_pattern rest_pattern reference_pattern
tuple_struct_pattern match_pattern"""
_MEMBERS = """attribute.attribute keyword_argument.name field_access.field method_invocation.name"""
_CLASS_BODIES = ("class_definition", "field_declaration")
_NAMES = ("identifier", "shorthand_property_identifier")
SCOPES, INNER_SCOPES, BINDINGS, PATTERNS, MEMBERS = (
    frozenset(table.split()) for table in (_SCOPES, _INNER_SCOPES, _BINDINGS, _PATTERNS, _MEMBERS)
)


def is_local_rename(old: Code, was: Unit, new: Code, now: Unit) -> bool:
    """Whether the variable has the one name all through its scope before, and the other after."""
    return _is_sole_local(old, was, now.text) and _is_sole_local(new, now, was.text)


def same_tree(old: Code, new: Code) -> bool:
    """Whether two blocks parse alike, but for commas, semicolons and spare parentheses."""
    before, after = _root(old), _root(new)
    if before is None or after is None or before.has_error != after.has_error:
        return False
    keep = () if old.source.language != "rust" else (";",)  # there it discards a value
    return list(_outline(before, keep)) == list(_outline(after, keep))


@lru_cache(maxsize=16)
def parse_text(text: str, language: str) -> Node:
    return parse(text.encode(errors="replace"), language).root_node


def _root(block: Code) -> Node | None:
    language = block.source.language
    return parse_text(block.source.live.text, language) if language in LANGUAGES else None


def _outline(root: Node, keep: tuple[str, ...]) -> Iterator[tuple[int, str, bytes | None]]:
    pending = [(root, 0)]
    while pending:
        node, depth = pending.pop()
        if node.type == "parenthesized_expression":
            pending += [(child, depth) for child in node.named_children]
        elif node.type not in ("(", ")", ",", ";", "comment") or node.type in keep:
            kind = "tuple" if node.type == "expression_list" else node.type
            yield depth, kind, None if node.children else node.text
            pending += [(child, depth + 1) for child in node.children]


def _is_sole_local(block: Code, unit: Unit, other: str) -> bool:
    root = _root(block)
    if root is None:
        return False
    text, name = block.source.live.text, unit.text
    at = len(text[: unit.start - block.start].encode(errors="replace"))
    node = root.descendant_for_byte_range(at, at + 1)
    if node is None or not _is_variable(node):
        return False
    scopes = SCOPES if block.source.language == "python" else SCOPES | INNER_SCOPES
    for scope in _ancestors(node):
        if scope.type in _CLASS_BODIES:
            return False
        if scope.type in scopes or scope.parent is None:
            uses = list(_uses(scope, name))
            if any(_role(use).startswith(("global_statement", "nonlocal")) for use in uses):
                return False
            if any(_is_bound(use) for use in uses):
                is_constant = scope.parent is None and name.isupper()
                return not is_constant and not any(_uses(scope, other))
    return False


def _ancestors(node: Node) -> Iterator[Node]:
    while node.parent is not None:
        node = node.parent
        yield node


def _uses(scope: Node, name: str) -> Iterator[Node]:
    text, wanted = scope.text or b"", name.encode(errors="replace")
    at = text.find(wanted)
    while at >= 0:
        start = scope.start_byte + at
        node = scope.descendant_for_byte_range(start, start + len(wanted))
        if node is not None and node.text == wanted and _is_variable(node):
            yield node
        at = text.find(wanted, at + 1)


def _role(node: Node) -> str:
    parent = node.parent
    if parent is None:
        return ""
    return f"{parent.type}.{parent.field_name_for_child(parent.children.index(node))}"


def _is_variable(node: Node) -> bool:
    return node.type in _NAMES and _role(node) not in MEMBERS


def _is_bound(node: Node) -> bool:
    while node.parent is not None and node.parent.type in PATTERNS:
        if _role(node) == "tuple_struct_pattern.type":
            return False
        node = node.parent
    role = _role(node)
    return role in BINDINGS or role.partition(".")[0] + ".*" in BINDINGS
