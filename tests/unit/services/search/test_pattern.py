import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from deltos_core.errors import InputError, LimitError
from deltos_services.search.pattern import MAX_NODES, parse_pattern


@pytest.mark.parametrize(
    ("pattern", "message"),
    [
        (
            "",
            "line 1, column 1: expected 'global', 'pattern', 'with' or 'without', but found the end",
        ),
        ("pattern { V [Case=] }", "column 19: expected '*', a value or re\"...\", but found ']'"),
        ("pattern { V [Case=Gen]", "column 23: expected ';', '|' or '}', but found the end"),
        ('pattern {\n  V [lemma="λέγω] }', "line 2, column 12: .* not closed"),
        ("pattern { V [lemma=“λέγω”] }", "column 20: .* found '“'"),
        ("pattern { V -[OBJ]> O }", "column 18: "),
        ("pattern { V [] O [] }", "column 16: expected ';'"),
        ("pattern { V []; V << O }", "column 22: O is not declared"),
        ("pattern { V [] } without { V -> O } without { O < V }", "column 47: O is not declared"),
        ("pattern { V []; V.Person < 3 }", "column 26: a feature cannot be compared with <"),
        ("pattern { V -> O; delta(V, O) <= far }", "column 34: far is not a distance"),
        ("pattern { V -> O; size(V, O) = 1 }", "column 19: unknown function size"),
        ("pattern { V [] } without { meta.genre = epic }", "column 28: .* move it to global"),
        ('pattern { V [form="\udce9"] }', "column 20: .* not a valid character"),
        ("global { genre = epic }", "it has no node"),
    ],
)
def test_parse_pattern_reports_position_and_cause(pattern, message):
    with pytest.raises(InputError, match=re.escape(message).replace(r"\.\*", ".*")):
        parse_pattern(pattern)


def test_parse_pattern_merges_pattern_items_in_any_order():
    pattern = parse_pattern(
        "without { V -> X } % A comment\n"
        "pattern { O << V; meta.date < -300; } pattern { V-[^OBJ|nsubj:pass]->O\u037e }"
    )
    assert (pattern.main.nodes, pattern.filters[0].nodes) == (["V", "O"], ["X"])
    label = pattern.main.edges[0].label
    assert (label.operator, label.values) == ("<>", ("OBJ", "nsubj:pass"))
    assert pattern.metadata_tests[0].values == ("-300",)


@pytest.mark.parametrize(
    ("literal", "expected"),
    [(r're"\(α\|β\)\w\."', r"(α|β)\pL\."), (r"/\(α\\w/i", r"(?i)\(α\\w"), ('re"α\u0301"', "ά")],
)
def test_parse_pattern_converts_regex_to_re2(literal, expected):
    (test,) = parse_pattern(f"pattern {{ X [form={literal}] }}").iter_feature_tests()
    assert test.regex == expected


@pytest.mark.parametrize(
    "clauses",
    [";".join(f"N{i} []" for i in range(MAX_NODES + 1)), "X [a];" * 101, "X []" + " " * 10_000],
    ids=["nodes", "conditions", "characters"],
)
def test_parse_pattern_rejects_oversized_pattern(clauses):
    with pytest.raises(LimitError, match="the limit is"):
        parse_pattern(f"pattern {{ {clauses} }}")


FRAGMENTS = 'X Y X.a meta.b [ ] [] { } without -[ ]-> -> => * = <> < << ; , | ! ^ " "a" re" / 1 ( )'


@given(st.lists(st.sampled_from(FRAGMENTS.split()), max_size=8))
def test_parse_pattern_succeeds_or_reports_position(fragments):
    try:
        nodes, message = parse_pattern(f"pattern {{ X []; {' '.join(fragments)} }}").main.nodes, ""
    except InputError as error:
        nodes, message = [], str(error)
    assert "X" in nodes or re.match(r"invalid pattern at line 1, column \d+: ", message)
