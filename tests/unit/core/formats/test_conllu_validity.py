"""The CoNLL-U writer against level 1 of the Universal Dependencies validator."""

import io

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from udtools.validator import Validator

from deltos_core.document import Document
from deltos_core.formats import readers
from deltos_core.text import greek
from support.format_samples import read_document

FRAGMENTS = (
    *("λόγος", "οὐ", "δὲ", "κἀ", "γὼ", "ἀλλ", "ιβ", "Σ", "O", "e", "7", "λ\u1f79γος", "α\u0301"),
    *("\u0301", "\u0313", "\u0323", "\u0338", "\u0344", "\u0374", "\u037e", "\u0387", "\u1fbe"),
    *("\u1fbd", "\u1fef", "\u1ffd", "\u2126", "\u2329", "\u232a", "[", "]", "[.  .]", "(", ")"),
    *(" ", "\t", "\n", "\r\n", "-\n", "-\r", "\xa0", "\u2000", "\u2028", "\x85", "\x0c", "\x1c"),
    *("\x01", "\x7f", "\x9f", "\xad", "\u200b", "\u202e", "\ufeff", ".", "|", "=", "#", "_", "’"),
)


@pytest.fixture(scope="module")
def assert_valid():
    report = io.StringIO()
    validator = Validator(lang="grc", level=1, output=report)

    def check_output(output):
        report.seek(0)
        report.truncate()
        state = validator.validate_file_handle(io.StringIO(output, newline=None))
        assert state.passed(), report.getvalue()

    return check_output


def test_validator_rejects_oxia(assert_valid):
    with pytest.raises(AssertionError, match="unicode-normalization"):
        assert_valid("1\tλ\u1f79γος" + "\t_" * 8 + "\n\n")


def test_conllu_writer_composes_form_and_keeps_offsets(assert_valid):
    text = greek.to_nfd("ὁ λόγος") + " καλ\u1f79ς\u0387"
    document = read_document(text)
    output = document.to_conllu()
    assert_valid(output)
    assert "# text = ὁ λόγος καλός\xb7\n" in output
    assert "2\tλόγος" + "\t_" * 7 + "\tTokenRange=3:9\n" in output
    assert all(text[t.start : t.end] == t.surface for t in document.tokens)


@pytest.mark.parametrize("format", ["text", "leiden"])
@settings(max_examples=100, deadline=None)
@given(st.lists(st.sampled_from(FRAGMENTS), max_size=12))
@example(["οὐ", "-\n", "δὲ", "=", "\u0338"])
@example(["\u0338", "λόγος", "\u0374"])
def test_conllu_writer_output_is_valid_and_fixed_point(assert_valid, format, fragments):
    output = read_document("καὶ " + "".join(fragments), format).to_conllu()
    assert_valid(output)
    assert read_document(output, "conllu").to_conllu() == output


def test_conllu_reader_recovers_forms_that_had_white_space():
    document = read_document("καὶ [.\xa0 .] Cice-\nro [..\r\n.] λό-\nγος")
    expected = ["καὶ", "[. .]", "Cicero", "[.. .]", "λόγος"]
    assert [token.form for token in document.tokens] == expected
    assert [
        token.form for token in read_document(document.to_conllu(), "conllu").tokens
    ] == expected


@pytest.mark.parametrize(
    ("format", "source"),
    [
        ("conllu", "# note = ά\n1\tτά  δε\tά" + "\t_" * 6 + "\tGloss=é\n1.1\tά" + "\t_" * 8 + "\n"),
        (
            "agdt",
            '<treebank><sentence subdoc="ά"><word form="τά" gloss="é  b "/></sentence></treebank>',
        ),
    ],
)
def test_conllu_writer_normalizes_passed_through_fields(assert_valid, format, source):
    assert_valid(read_document(greek.to_nfd(source), format).to_conllu())


def test_conllu_writer_output_is_valid_for_sample_editions(assert_valid, data):
    paths = sorted(data.glob("texts/*/data/*/*/tlg*.xml"))
    assert len(paths) == 25
    for path in paths:
        passage = next(readers.read_passages(path))
        document = passage.to_document()
        passage.citations.apply_to(document)
        assert_valid(Document(document.text, document.sentences[::6]).to_conllu())
