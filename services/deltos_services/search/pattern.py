"""The parser of patterns, which are a subset of Grew's requests (https://grew.fr/doc/request)."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from typing import Any, NamedTuple

from lark import Lark, Token, Tree, UnexpectedCharacters, UnexpectedToken

from deltos_core.errors import InputError, LimitError
from deltos_core.text import greek

MAX_PATTERN_CHARACTERS = 10_000
MAX_NODES = 12
MAX_CONDITIONS = 100
WILDCARD = "*"

_GRAMMAR = r"""
start: (item | global_item)+
item: (PATTERN | WITH | WITHOUT) "{" (_clause (_SEMICOLON _clause)* _SEMICOLON?)? "}"
global_item: "global" "{" (_global_test (_SEMICOLON _global_test)* _SEMICOLON?)? "}"
_global_test: feature_test | range_test

_clause: node | edge | order | distance | comparison | field_test
node: NAME structure ("|" structure)*
structure: "[" (feature_test ("," feature_test)*)? "]"
feature_test: NAME _equality _operand | NAME -> defined | NAME "=" "*" -> defined
    | "!" NAME -> undefined
range_test: NAME _inequality _value
field_test: FIELD _equality _operand | FIELD _inequality _value
comparison: FIELD _equality FIELD
edge: NAME _arrow (NAME | STAR) | STAR _arrow NAME
_arrow: ARROW | DOUBLE_ARROW | EDGE_START label "]->" | DOUBLE_EDGE_START label "]=>"
label: CARET? _operand
order: NAME (LESS | GREATER | BEFORE | AFTER) NAME
distance: NAME "(" NAME "," NAME ")" (EQUAL | _inequality) WORD

_operand: _value ("|" _value)* | REGEX
_value: WORD | STRING
_equality: EQUAL | NOT_EQUAL
_inequality: LESS | GREATER | AT_MOST | AT_LEAST

PATTERN: "pattern"
WITH: "with"
WITHOUT: "without"
EQUAL: "="
NOT_EQUAL: "<>"
LESS: "<"
GREATER: ">"
AT_MOST: "<="
AT_LEAST: ">="
BEFORE: "<<"
AFTER: ">>"
STAR: "*"
CARET: "^"
ARROW: "->"
DOUBLE_ARROW: "=>"
EDGE_START: "-["
DOUBLE_EDGE_START: "=["
_SEMICOLON: /[;\u037e]/
NAME: /[^\W\d]\w*/
FIELD.2: /[^\W\d]\w*\.\w+/
WORD: /-?\w[\w:\u0300-\u036f]*/
STRING: /"(?:[^"\\\n]|\\.)*"/
REGEX.3: /re"(?:[^"\\\n]|\\.)*"/ | /\/(?:[^\/\\\n]|\\.)+\/i?/
%ignore /\s+/
%ignore /%[^\n]*/
"""
_TERMINAL_DESCRIPTIONS = {
    "NAME": "a name",
    "FIELD": "NODE.FEATURE",
    "WORD": "a value",
    "STRING": "a value",
    "REGEX": 're"..."',
    "_SEMICOLON": "';'",
    "$END": "the end",
}
_INVALID_CHARACTER = re.compile("[\0\ud800-\udfff]")
_DISTANCE = re.compile("-?[0-9]{1,6}")
_ESCAPE = re.compile(r"\\(.)")
# RE2 defines \w as ASCII only. Grew's re"..." writes alternation and groups with a backslash.
_REGEX_ESCAPES = {"w": r"\pL", "W": r"\PL"}
_OCAML_ESCAPES = _REGEX_ESCAPES | {character: character for character in '|()"'}
_ORDER_DISTANCES = {"<": ("=", 1), ">": ("=", -1), "<<": (">", 0), ">>": ("<", 0)}
_METADATA_PREFIX = "meta"


class Position(NamedTuple):
    line: int
    column: int

    def make_error(self, message: str) -> InputError:
        return InputError(f"invalid pattern at line {self.line}, column {self.column}: {message}")


class FeatureTest(NamedTuple):
    """A condition on one feature of a token, or on one metadata column of a work."""

    name: str
    operator: str
    """One of =, <>, defined and undefined. For metadata also <, <=, > and >=."""
    position: Position
    values: tuple[str, ...] = ()
    regex: str | None = None
    """In RE2's syntax. It replaces `values`, and must match the whole value."""


class Field(NamedTuple):
    node: str
    feature: str


class NodeClause(NamedTuple):
    node: str
    alternatives: list[list[FeatureTest]]
    """The node must pass all tests of at least one alternative."""


class Edge(NamedTuple):
    head: str
    dependent: str
    label: FeatureTest | None
    is_effective: bool
    """Whether the edge passes through COORD, APOS, AuxP and AuxC."""


class Distance(NamedTuple):
    """Compares the position of `second` minus that of `first` with `value`."""

    first: str
    second: str
    operator: str
    value: int
    is_absolute: bool = False


class Comparison(NamedTuple):
    left: Field
    operator: str
    right: Field


@dataclass
class Item:
    """The clauses of a `with` or `without` item, or of all `pattern` items."""

    is_negative: bool = False
    nodes: list[str] = field(default_factory=list)
    """The nodes that this item binds, in order of first mention."""
    node_clauses: list[NodeClause] = field(default_factory=list)
    edges: list[Edge] = field(default_factory=list)
    distances: list[Distance] = field(default_factory=list)
    comparisons: list[Comparison] = field(default_factory=list)

    def iter_tests(self) -> Iterator[FeatureTest]:
        for clause in self.node_clauses:
            for alternative in clause.alternatives:
                yield from alternative
        yield from (edge.label for edge in self.edges if edge.label)


@dataclass
class Pattern:
    main: Item = field(default_factory=Item)
    filters: list[Item] = field(default_factory=list)
    metadata_tests: list[FeatureTest] = field(default_factory=list)

    @property
    def items(self) -> list[Item]:
        return [self.main, *self.filters]

    def iter_feature_tests(self) -> Iterator[FeatureTest]:
        for item in self.items:
            yield from item.iter_tests()

    def get_feature_names(self) -> set[str]:
        return {test.name for test in self.iter_feature_tests()} | {
            compared.feature
            for item in self.items
            for left, _, right in item.comparisons
            for compared in (left, right)
        }


def parse_pattern(text: str) -> Pattern:
    """Parse `text`.

    Raises:
        InputError: `text` is malformed. The message has the line and the column.
        LimitError: `text` has too many characters, nodes or conditions.
    """
    _check_limit(len(text), MAX_PATTERN_CHARACTERS, "characters")
    trees: list[Any] = _parse_syntax(text).children
    pattern = Pattern()
    clauses_by_keyword: dict[str, list[list[Any]]] = {"pattern": [], "with": [], "without": []}
    for tree in trees:
        if tree.data == "global_item":
            pattern.metadata_tests += map(_build_feature_test, tree.children)
        else:
            clauses_by_keyword[tree.children[0]].append(tree.children[1:])
    main_clauses = [clause for clauses in clauses_by_keyword.pop("pattern") for clause in clauses]
    _add_clauses(pattern, pattern.main, main_clauses)
    if not pattern.main.nodes:
        raise Position(1, 1).make_error("it has no node: add one, as in pattern { X [Case=Gen] }")
    for keyword, clause_lists in clauses_by_keyword.items():
        for clauses in clause_lists:
            pattern.filters.append(Item(is_negative=keyword == "without"))
            _add_clauses(pattern, pattern.filters[-1], clauses)
    _check_limit(sum(len(item.nodes) for item in pattern.items), MAX_NODES, "nodes")
    condition_count = len([*pattern.iter_feature_tests(), *pattern.metadata_tests]) + sum(
        len(item.edges) + len(item.distances) + len(item.comparisons) for item in pattern.items
    )
    _check_limit(condition_count, MAX_CONDITIONS, "conditions")
    return pattern


def _check_limit(count: int, limit: int, unit: str) -> None:
    if count > limit:
        raise LimitError(
            f"the pattern has {count:,} {unit}, and the limit is {limit:,}: simplify it"
        )


@cache
def _get_parser() -> Lark:
    return Lark(_GRAMMAR, parser="lalr")


def _parse_syntax(text: str) -> Tree[Token]:
    if invalid := _INVALID_CHARACTER.search(text):
        raise _locate_offset(text, invalid.start()).make_error(
            f"{invalid[0]!r} is not a valid character: write the pattern in UTF-8"
        )
    try:
        return _get_parser().parse(text)
    except UnexpectedCharacters as error:
        offset, terminals = error.pos_in_stream or 0, error.allowed
        actual = repr(error.char)
    except UnexpectedToken as error:
        is_at_end = error.token.type == "$END"
        offset = len(text.rstrip()) if is_at_end else error.token.start_pos
        terminals = error.accepts or error.expected
        actual = "the end" if is_at_end else repr(error.token.value[:20])
    *others, last = sorted(set(map(_describe_terminal, terminals)))
    expected = f"{', '.join(others)} or {last}" if others else last
    if actual == "'\"'":
        actual = "a quotation mark that is not closed"
    raise _locate_offset(text, offset).make_error(f"expected {expected}, but found {actual}")


def _describe_terminal(name: str) -> str:
    return _TERMINAL_DESCRIPTIONS.get(name) or repr(_get_parser().get_terminal(name).pattern.value)


def _locate_offset(text: str, offset: int) -> Position:
    return Position(text.count("\n", 0, offset) + 1, offset - text.rfind("\n", 0, offset))


def _get_position(token: Token) -> Position:
    return Position(token.line or 1, token.column or 1)


def _add_clauses(pattern: Pattern, item: Item, clauses: list[Any]) -> None:
    """Add `clauses` to `item`. Node and edge clauses declare nodes, and the others refer to them."""
    for clause in clauses:
        if clause.data in ("node", "edge"):
            for token in clause.children:
                is_node = isinstance(token, Token) and token.type == "NAME"
                if is_node and token not in (*pattern.main.nodes, *item.nodes):
                    item.nodes.append(str(token))

    def require_node(token: Token) -> str:
        node = token.partition(".")[0]
        if node not in (*pattern.main.nodes, *item.nodes):
            raise _get_position(token).make_error(f"{node} is not declared: add {node} []")
        return node

    def require_field(token: Token) -> Field:
        return Field(require_node(token), token.partition(".")[2])

    for clause in clauses:
        match clause.data, clause.children:
            case "node", [node, *structures]:
                alternatives = [list(map(_build_feature_test, s.children)) for s in structures]
                item.node_clauses.append(NodeClause(str(node), alternatives))
            case "edge", [head, arrow, *labels, dependent]:
                is_effective = arrow.startswith("=")
                label = _build_label_test(labels[0], is_effective) if labels else None
                item.edges.append(Edge(str(head), str(dependent), label, is_effective))
            case "order", [first, operator, second]:
                nodes = require_node(first), require_node(second)
                item.distances.append(Distance(*nodes, *_ORDER_DISTANCES[operator]))
            case "distance", [function, first, second, operator, value]:
                if function not in ("delta", "length"):
                    raise _get_position(function).make_error(
                        f"unknown function {function}: use delta or length"
                    )
                if not _DISTANCE.fullmatch(value):
                    raise _get_position(value).make_error(
                        f"{value[:20]} is not a distance: use an integer of up to six digits"
                    )
                nodes = require_node(first), require_node(second)
                item.distances.append(
                    Distance(*nodes, str(operator), int(value), function == "length")
                )
            case "comparison", [left, operator, right]:
                item.comparisons.append(
                    Comparison(require_field(left), str(operator), require_field(right))
                )
            case "field_test", [name, operator, *operand]:
                prefix, _, feature = name.partition(".")
                test = _build_test(feature, operator, operand)
                if prefix == _METADATA_PREFIX:
                    if item is not pattern.main:
                        raise _get_position(name).make_error(
                            "with and without cannot test metadata: move it to global { ... }"
                        )
                    pattern.metadata_tests.append(test)
                elif operator in ("=", "<>"):
                    item.node_clauses.append(NodeClause(require_node(name), [[test]]))
                else:
                    raise _get_position(operator).make_error(
                        f"a feature cannot be compared with {operator}: use = or <>"
                    )


def _build_feature_test(tree: Any) -> FeatureTest:
    name, *operands = tree.children
    if not operands:
        return FeatureTest(str(name), str(tree.data), _get_position(name))
    return _build_test(str(name), operands[0], operands[1:])


def _build_label_test(tree: Any, is_effective: bool) -> FeatureTest:
    is_negated = tree.children[0].type == "CARET"
    feature = "function" if is_effective else "deprel"
    return _build_test(feature, "<>" if is_negated else "=", tree.children[is_negated:])


def _build_test(name: str, operator: str, operand: list[Token]) -> FeatureTest:
    test = FeatureTest(name, str(operator), _get_position(operand[0]))
    if operand[0].type == "REGEX":
        return test._replace(regex=_convert_regex(greek.to_nfc(operand[0])))
    values = (_ESCAPE.sub(r"\1", t[1:-1]) if t.type == "STRING" else str(t) for t in operand)
    return test._replace(values=tuple(map(greek.to_nfc, values)))


def _convert_regex(literal: str) -> str:
    """Convert re"...", /.../ or /.../i to RE2's syntax."""
    if literal.startswith("re"):
        source, escapes = literal[3:-1], _OCAML_ESCAPES
    else:
        source, _, flags = literal[1:].rpartition("/")
        source, escapes = "(?i)" * bool(flags) + source, _REGEX_ESCAPES
    return _ESCAPE.sub(lambda escape: escapes.get(escape[1], escape[0]), source)
