"""Counts of random patterns on random trees equal those of a naive walk over every assignment."""

import operator
import random
import re
from collections import Counter
from itertools import permutations
from unittest import mock

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import deltos
from deltos_services.search import index_builder

VALUES = {
    "lemma": ["λέγω", "λόγος", "ἔχω", "καί", "ἐν", "ὁ"],
    "Case": ["Nom", "Gen"],
    "Entity": ["PER", "LOC"],
    "deprel": ["OBJ", "SBJ", "AuxP", "COORD"],
}
BRIDGES = ("AuxP", "COORD")
ORDERS = {
    "<": lambda d: d == 1,
    ">": lambda d: d == -1,
    "<<": lambda d: d > 0,
    ">>": lambda d: d < 0,
}
DISTANCES = {"delta": operator.pos, "length": abs}
COMPARATORS = {
    "=": operator.eq,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
EQUALITIES = {"=": operator.eq, "<>": operator.ne}


def generate_sentence(rng):
    """Return a tree's tokens. A coordinator's members are marked _CO, so none has to be inferred."""
    tokens = [{"id": position} for position in range(1, rng.randint(1, 6) + 1)]
    attached = []
    for token in rng.sample(tokens, len(tokens)):
        token |= {name: rng.choice(values) for name, values in VALUES.items()}
        head = rng.choice(attached) if attached else {"id": 0, "deprel": ""}
        token["head"] = head["id"]
        if head["deprel"] in BRIDGES:
            token["deprel"] = "OBJ_CO" if head["deprel"] == "COORD" else "OBJ"
            has_member = any(other["head"] == head["id"] for other in attached)
            if head["deprel"] == "COORD" and has_member and rng.random() < 0.5:
                token["deprel"] = "SBJ"
        for name in ("Case", "Entity"):
            if rng.random() < 0.3:
                del token[name]
        attached.append(token)
    return tokens


def format_token(token):
    features, misc = (f"{n}={token[n]}" if n in token else "_" for n in ("Case", "Entity"))
    columns = "x", token["lemma"], "X", "_", features, token["head"], token["deprel"], "_", misc
    return "\t".join(map(str, (token["id"], *columns))) + "\n"


RNG = random.Random(0)
WORKS = {name: [generate_sentence(RNG) for _ in range(25)] for name in "abcd"}


@pytest.fixture(scope="module")
def directory(tmp_path_factory):
    """A corpus of WORKS. Its index has several shards, and repeated entries."""
    directory = tmp_path_factory.mktemp("random")
    for name, sentences in WORKS.items():
        text = "".join("".join(map(format_token, tokens)) + "\n" for tokens in sentences)
        (directory / f"{name}.conllu").write_text(text)
    with mock.patch.multiple(index_builder, SHARD_TOKENS=150, MAX_VOCABULARY_ENTRIES=5):
        deltos.search_corpus(directory, "pattern { X [] }", limit=0)
    return directory


def get_members(token, sentence):
    children = [child for child in sentence if child["head"] == token["id"]]
    return [c for c in children if token["deprel"] in BRIDGES and c["deprel"] != "SBJ"]


def has_effective_edge(head, dependent, sentence):
    if get_members(head, sentence) or get_members(dependent, sentence):
        return False
    while dependent["head"]:
        parent = sentence[dependent["head"] - 1]
        if dependent not in get_members(parent, sentence):
            return head in (get_members(parent, sentence) or [parent])
        dependent = parent
    return False


@st.composite
def draw_clause(draw, nodes):
    """Return a clause's text, and its predicate of an assignment of tokens to nodes and a sentence."""
    first, second, *_ = *draw(st.permutations(nodes)), nodes[0]
    name = draw(st.sampled_from(list(VALUES)))
    values = draw(st.lists(st.sampled_from(VALUES[name]), min_size=1, max_size=2))
    symbol, compare = draw(st.sampled_from(list(EQUALITIES.items())))
    kinds = ["edge", "edge", "edge", "values", "regex", "undefined", "order", "offset", "agreement"]
    match draw(st.sampled_from(kinds)):
        case "values":
            return (
                f"{first} [{name} {symbol} {'|'.join(values)}]",
                lambda a, _: name in a[first] and compare(a[first][name] in values, True),
            )
        case "regex":
            regex = f"{values[0][0]}.*"
            return (
                f'{first}.{name} {symbol} re"{regex}"',
                lambda a, _: (
                    name in a[first] and compare(bool(re.fullmatch(regex, a[first][name])), True)
                ),
            )
        case "undefined":
            return (
                f"{first} [!Case] | [{name}={values[0]}]",
                lambda a, _: "Case" not in a[first] or a[first].get(name) == values[0],
            )
        case "order":
            symbol, is_ordered = draw(st.sampled_from(list(ORDERS.items())))
            return f"{first} {symbol} {second}", lambda a, _: is_ordered(
                a[second]["id"] - a[first]["id"]
            )
        case "offset":
            function, measure = draw(st.sampled_from(list(DISTANCES.items())))
            symbol, compare = draw(st.sampled_from(list(COMPARATORS.items())))
            bound = draw(st.integers(-2, 3))
            return (
                f"{function}({first}, {second}) {symbol} {bound}",
                lambda a, _: compare(measure(a[second]["id"] - a[first]["id"]), bound),
            )
        case "agreement":
            return (
                f"{first}.{name} {symbol} {second}.{name}",
                lambda a, _: (
                    name in a[first]
                    and name in a[second]
                    and compare(a[first][name], a[second][name])
                ),
            )
    is_effective, label = draw(st.booleans()), draw(st.sampled_from(["", "OBJ", "^SBJ"]))
    head, dependent = draw(st.sampled_from([(first, second)] * 4 + [(first, "*"), ("*", first)]))
    line = "=" if is_effective else "-"

    def is_edge(head_token, token, sentence):
        relation = token["deprel"].removesuffix("_CO" * is_effective)
        if label and (relation == label.lstrip("^")) == label.startswith("^"):
            return False
        if is_effective:
            return has_effective_edge(head_token, token, sentence)
        return head == "*" or token["head"] == head_token["id"]

    return f"{head} {f'{line}[{label}]' * bool(label)}{line}> {dependent}", lambda a, sentence: any(
        is_edge(head_token, token, sentence)
        for head_token in ([a[head]] if head in a else sentence)
        for token in ([a[dependent]] if dependent in a else sentence)
    )


@st.composite
def draw_item(draw, keyword, outer_nodes, nodes):
    """Return an item's text, and a function that yields the assignments that extend a given one."""
    clauses = draw(st.lists(draw_clause(outer_nodes + nodes), min_size=1, max_size=3))
    texts = [f"{node} []" for node in nodes] + [text for text, _ in clauses]

    def iter_assignments(outer, sentence):
        free_tokens = [token for token in sentence if token not in outer.values()]
        for tokens in permutations(free_tokens, len(nodes)):
            assignment = outer | dict(zip(nodes, tokens, strict=True))
            if all(predicate(assignment, sentence) for _, predicate in clauses):
                yield assignment

    return f"{keyword} {{ {'; '.join(texts)} }}", iter_assignments


@pytest.mark.parametrize("function", DISTANCES)
@pytest.mark.parametrize("symbol", COMPARATORS)
def test_search_corpus_distance_counts_equal_naive_walk(directory, function, symbol):
    distances = [
        DISTANCES[function](second["id"] - first["id"])
        for sentences in WORKS.values()
        for sentence in sentences
        for first, second in permutations(sentence, 2)
    ]
    for bound in (-1, 0, 2):
        pattern = f"pattern {{ A []; B []; {function}(A, B) {symbol} {bound} }}"
        expected = sum(COMPARATORS[symbol](distance, bound) for distance in distances)
        assert deltos.search_corpus(directory, pattern, limit=0).count == expected


@settings(max_examples=40)
@given(data=st.data())
def test_search_corpus_counts_equal_naive_walk(directory, data):
    nodes = list("ABCD"[: data.draw(st.sampled_from([2, 3, 1, 4]))])
    pattern, iter_matches = data.draw(draw_item("pattern", [], nodes))
    filters = []
    for keyword in data.draw(st.lists(st.sampled_from(["without", "with"]), max_size=2)):
        filter_nodes = list("XY"[: data.draw(st.sampled_from([1, 0, 2]))])
        text, iter_extensions = data.draw(draw_item(keyword, nodes, filter_nodes))
        pattern += text
        filters.append((keyword == "with", iter_extensions))
    excluded_work = data.draw(st.sampled_from(["", *WORKS]))
    pattern += f"global {{ work <> {excluded_work} }}" * bool(excluded_work)
    expected = [
        (work, number, assignment)
        for work, sentences in WORKS.items()
        if work != excluded_work
        for number, sentence in enumerate(sentences, 1)
        for assignment in iter_matches({}, sentence)
        if all(any(extend(assignment, sentence)) == is_positive for is_positive, extend in filters)
    ]
    if data.draw(st.booleans()):
        result = deltos.search_corpus(directory, pattern, count_by=["work", "A.Case"])
        assert {tuple(group.values.values()): group.count for group in result.groups} == Counter(
            (work, assignment["A"].get("Case")) for work, _, assignment in expected
        )
    else:
        result = deltos.search_corpus(directory, pattern, limit=100)
        assert [(m.work, m.sentence, [t.id for t in m.nodes.values()]) for m in result.matches] == [
            (work, number, [token["id"] for token in assignment.values()])
            for work, number, assignment in expected[:100]
        ]
    assert result.count == len(expected)
