import csv
import io
import re
import threading
import unicodedata

import pytest

import deltos
from deltos.cancellation import CallCancelledError, CancelScope, current_scope
from deltos_services.search import database
from support.processes import ROOT
from support.search_corpora import format_sentences

RUNAWAY = "pattern { A []; B []; C []; D []; E []; F [] }"


def find_forms(corpus, pattern):
    matches = deltos.search_corpus(corpus, pattern).matches
    return [" ".join(token.form for token in match.nodes.values()) for match in matches]


@pytest.fixture(scope="module")
def long_sentence_corpus(tmp_path_factory):
    directory = tmp_path_factory.mktemp("long")
    tokens = (f"w{position}/λ/n--------/0/ExD" for position in range(1, 501))
    (directory / "long.conllu").write_text(format_sentences(" ".join(tokens)))
    return directory


def test_documented_queries_find_their_constructions(corpus):
    section = (ROOT / "docs/search.md").read_text().split("## Six queries")[1].split("\n## ")[0]
    actual = []
    for pattern, options in re.findall(
        r"deltos search annotated '(.*?)'([^\n]*)", section, re.DOTALL
    ):
        result = deltos.search_corpus(corpus, pattern, count_by=options.split()[1::2])
        assert not result.warnings
        actual.append(
            [(*group.values.values(), group.count) for group in result.groups]
            or [tuple(token.form for token in match.nodes.values()) for match in result.matches]
        )
    assert actual == [
        [("δύντος", "ἡλίου")],
        [("Acc", 2), ("Gen", 1)],
        [("5th c. BCE", 1), ("2nd c. CE", 0)],
        [("history", "aorist", 2), ("history", "perfect", 1)],
        [("ἔχει", "φόβον", "μέγαν")],
        [("τρέχουσι", "ζῷα")],
    ]


def test_match_has_citation_and_spans(corpus):
    pattern = 'pattern { V [lemma="ἀκούω"]; V -[OBJ]-> O; O [Case=Gen] }'
    (match,) = deltos.search_corpus(corpus, unicodedata.normalize("NFD", pattern)).matches
    assert (match.work, match.citation) == ("early", "Herodotus, Histories 1.1")
    assert match.text == "τοῦ ἡλίου δύντος ἠκούσαμεν τοῦ ἀγγέλου."
    assert match.nodes["O"] == deltos.MatchedToken(
        6, "ἀγγέλου", "ἄγγελος", "n-s---mg-", "OBJ", 31, 38
    )


def test_match_text_omits_distant_tokens(long_sentence_corpus):
    result = deltos.search_corpus(long_sentence_corpus, "pattern { A [form=w400]; B [form=w20] }")
    (match,) = result.matches
    assert re.fullmatch(r"… w12 .* w28 … w392 .* w408 …", match.text)
    assert [text for text, node in match.split_text() if node] == ["w20", "w400"]


@pytest.mark.parametrize(
    ("test", "expected"),
    [
        ('form="φωνή"', []),
        ('folded_form="Φωνήν"', ["φωνὴν"]),
        ('bare_lemma=re"λογ.ς"', ["λόγον"]),
        ("lemma=/κῦρ\\w+/i", ["Κύρου"]),
        ("upos=PROPN|CCONJ", ["καὶ", "Κύρου"]),
        ('preposition="ἐπί"', ["ἄρχοντος"]),
        ('subordinator="ἵνα"', ["ἴδοι"]),
        ('form="\'; DROP TABLE entries; --"', []),
    ],
)
def test_node_matches_derived_features(corpus, test, expected):
    assert find_forms(corpus, f"pattern {{ X [{test}] }}") == expected


@pytest.mark.parametrize(
    ("test", "expected_words"),
    [
        ("author = herodotus", 17),
        ('genre = re"dia.*"', 6),
        ("date < -439; date >= -440", 17),
        ('date > "5th c. BCE"', 6),
        ('date = "450-400 BC"', 17),
        ("century = -5|2", 23),
        ('century = "2nd c. CE"', 6),
        ("century < -5", 0),
    ],
)
def test_global_item_selects_works(corpus, test, expected_words):
    result = deltos.search_corpus(corpus, f"pattern {{ W [Word] }} global {{ {test} }}")
    assert (result.count, result.words) == (expected_words, expected_words)


def test_count_by_rates_use_words_of_each_group(corpus):
    result = deltos.search_corpus(corpus, "pattern { X [pos=article] }", count_by="author")
    assert result.to_pandas().to_dict("split", index=False) == {
        "columns": ["author", "count", "words", "rate"],
        "data": [["Herodotus", 2, 17, 1176.4706], ["Lucian", 1, 6, 1666.6667]],
    }
    assert re.findall(r'<rect class="share" width="([^"]*)"', result.to_html()) == [
        "70.6%",
        "100.0%",
    ]


def test_count_by_without_selected_works_has_no_groups(corpus):
    for key in ("X.lemma", "century"):
        result = deltos.search_corpus(
            corpus, "pattern { X [] } global { date > 500 }", count_by=key
        )
        assert (result.count, result.groups, result.rate) == (0, [], 0)


@pytest.mark.parametrize(
    ("pattern", "options", "warning"),
    [
        ("pattern { X [case=Gen] }", {}, "no token has the feature case: the corpus has Case"),
        ("pattern { X -[obj]-> Y }", {}, "no token has the deprel 'obj': the corpus has OBJ"),
        (
            'pattern { X [lemma="ακουω"] }',
            {},
            "no token has the lemma 'ακουω': the corpus has ἀκούω",
        ),
        (
            "pattern { X []; meta.author = Lukian }",
            {},
            "no work has the author 'Lukian': the corpus has Lucian",
        ),
        ("pattern { X [] }", {"limit": 2}, "only the first 2 of 28 matches are listed"),
        ("pattern { X [] }", {"limit": 2, "count_by": "X.lemma"}, "only the first 2 groups"),
    ],
)
def test_result_warns_of_probable_mistake(corpus, pattern, options, warning):
    (actual,) = deltos.search_corpus(corpus, pattern, **options).warnings
    assert actual.startswith(warning)


@pytest.mark.parametrize(
    ("pattern", "options", "message"),
    [
        ('pattern { X [form=re"(α"] }', {}, "column 19: the regular expression is malformed"),
        ("pattern { X [] } global { poet = Homer }", {}, "column 34: .* no metadata column 'poet'"),
        ("pattern { X [] } global { date < soon }", {}, "column 34: .*soon"),
        ("pattern { X [] } global { genre < epic }", {}, "genre cannot be compared"),
        ("pattern { X [] }", {"count_by": "Y.lemma"}, "the pattern's nodes are X"),
        ("pattern { X [] }", {"count_by": "poet"}, "no metadata column 'poet'"),
        ("pattern { X [] }", {"limit": 10**6}, "at most 100,000"),
        ("pattern { X [] }", {"timeout": 0}, "positive"),
    ],
)
def test_search_corpus_rejects_invalid_argument(corpus, pattern, options, message):
    with pytest.raises(deltos.InputError, match=message):
        deltos.search_corpus(corpus, pattern, **options)


def test_runaway_pattern_stops_at_time_limit(long_sentence_corpus):
    with pytest.raises(deltos.LimitError, match=r"time limit of 0\.3 seconds"):
        deltos.search_corpus(long_sentence_corpus, RUNAWAY, timeout=0.3)


def test_listing_holds_only_the_listed_matches_in_memory(long_sentence_corpus, monkeypatch):
    deltos.search_corpus(long_sentence_corpus, "pattern { X [] }", limit=0)
    monkeypatch.setattr(database, "MEMORY_LIMIT_MEGABYTES", 60)
    pattern = 'pattern { A []; B []; C [form=re"w."] }'
    result = deltos.search_corpus(long_sentence_corpus, pattern, limit=5001)
    ids = [tuple(token.id for token in match.nodes.values()) for match in result.matches]
    assert (result.count, len(ids), ids) == (9 * 499 * 498, 5001, sorted(set(ids)))


def test_runaway_pattern_stops_at_memory_limit(long_sentence_corpus, monkeypatch):
    deltos.search_corpus(long_sentence_corpus, "pattern { X [] }", limit=0)
    monkeypatch.setattr(database, "MEMORY_LIMIT_MEGABYTES", 20)
    with pytest.raises(deltos.LimitError, match="memory limit of 20 MB"):
        deltos.search_corpus(long_sentence_corpus, "pattern { X [] } without { A []; B []; C [] }")


def test_search_corpus_stops_when_cancelled(long_sentence_corpus):
    scope = CancelScope()
    threading.Timer(0.3, scope.cancel).start()
    with current_scope.set(scope), pytest.raises(CallCancelledError):
        deltos.search_corpus(long_sentence_corpus, RUNAWAY)


def test_outputs_keep_corpus_text_as_text(tmp_path):
    (tmp_path / "=work.conllu").write_text(format_sentences("=1+1/<script>/n--------/0/ExD"))
    result = deltos.search_corpus(tmp_path, "pattern { X [] } % <script>")
    (row,) = csv.DictReader(io.StringIO(result.to_tsv()), delimiter="\t")
    assert (row["work"], row["match"], row["X.form"]) == ("'=work", "'=1+1", "'=1+1")
    for html in (result.to_html(), result._repr_html_()):
        assert (html.count("&lt;script&gt;"), html.count("<script>")) == (2, 0)
