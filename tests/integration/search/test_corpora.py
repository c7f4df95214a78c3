"""The kinds of corpus directory, and the cache of their indexes."""

import shutil
import unicodedata

import pytest

import deltos
from deltos_services.search import conllu_chunks
from support.search_corpora import ABSOLUTE, HYPERBATON, format_sentences, write_corpus

ALL_WORDS = "pattern { W [Word] }"
UD_SENTENCE = """\
# sent_id = s1
1-2\tκἀγὼ\t_\t_\t_\t_\t_\t_\t_\t_
1\tκαὶ\tκαί\tCCONJ\t_\t_\t3\tcc\t_\t_
2\tἐγὼ\tἐγώ\tPRON\t_\tCase=Nom|Number[psor]=Sing\t3\tnsubj:pass\t_\tCase=Yes
3\tὁρῶμαι\tὁράω\tVERB\t_\t_\t0\troot\t_\tSpaceAfter=No
3.1\tἐγώ\t_\t_\t_\t_\t_\t_\t3:dep\t_
4\t!\t!\tPUNCT\t_\t_\t3\tpunct\t_\t_
"""


def test_search_corpus_reads_ud_without_metadata(tmp_path):
    (tmp_path / "ud.conllu").write_text(UD_SENTENCE)
    pattern = "pattern { V -[nsubj:pass]-> S; S [Case=Nom, Number__psor=Sing, MISC_Case=Yes] }"
    result = deltos.search_corpus(tmp_path, pattern)
    (match,) = result.matches
    assert (match.citation, match.text, result.words) == ("ud sentence s1", "κἀγὼ ὁρῶμαι!", 3)
    with pytest.raises(deltos.InputError, match=r"use work, or add a metadata\.tsv"):
        deltos.search_corpus(tmp_path, pattern, count_by="author")


def test_search_corpus_reads_batch_output_once(tmp_path):
    (tmp_path / "text.txt").write_text("ὁ ἀνὴρ λόγον λέγει.")
    output = tmp_path / "outputs/first"
    deltos.annotate_corpus(
        tmp_path / "text.txt", output, to=["conllu", "oga", "ud"], model="fast", workers=1
    )
    shutil.copytree(output / "oga", output / "edited")
    shutil.copytree(output / "oga", tmp_path / "oga")
    for directory in (output, output.parent, tmp_path / "oga"):
        result = deltos.search_corpus(
            directory, "pattern { V -[OBJ]-> O; O [Case=Acc, upos=NOUN] }"
        )
        assert [match.text for match in result.matches] == ["ὁ ἀνὴρ λόγον λέγει."]
        assert not result.warnings


def test_speaker_labels_and_ellipses_are_not_words(tmp_path):
    label = "Κρίτων/Κρίτων/x--------/0/ExD/SpeakerLabel=Yes"
    speech = (
        "Κρίτων/Κρίτων/n-s---mn-/2/SBJ/Entity=PER/Speaker=ΣΩ [0]/_/---------/0/PRED "
        "E/E/z--------/2/ADV/Artificial=Yes ././u--------/2/AuxK"
    )
    (tmp_path / "dialogue.conllu").write_text(format_sentences(label, speech))
    for test, expected in (
        ('lemma="Κρίτων"', "Κρίτων."),
        ('Speaker="ΣΩ", Entity=PER', "Κρίτων."),
        ("SpeakerLabel=Yes", "Κρίτων"),
    ):
        result = deltos.search_corpus(tmp_path, f"pattern {{ X [{test}] }}")
        assert ([match.text for match in result.matches], result.words) == ([expected], 1)


def test_rates_exclude_works_without_the_searched_layer(tmp_path):
    corpus = write_corpus(tmp_path / "corpus")
    (corpus / "lemmas.conllu").write_text(format_sentences("_/Λόγος/n-s---mn-/_/_"))
    for pattern, word_count, warning in (
        ("pattern { X -> Y }", 23, "1 of 3 works are not searched, since they have no trees"),
        ("pattern { X [form] }", 23, "1 of 3 works are not searched, since they have no forms"),
        ('pattern { X [lemma="λόγος"] }', 24, "the corpus also spells this lemma Λόγος"),
    ):
        result = deltos.search_corpus(corpus, pattern)
        assert result.words == word_count
        assert result.warnings[0].startswith("1 of 3 works, such as lemmas.conllu, have no row")
        assert result.warnings[1].startswith(warning)


def test_index_is_cached_until_a_file_changes(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    corpus = write_corpus(tmp_path / "corpus")

    def count_words():
        updates = []
        return deltos.search_corpus(corpus, ALL_WORDS, progress=updates.append).count, bool(updates)

    assert [count_words(), count_words()] == [(23, True), (23, False)]
    (corpus / "late.conllu").write_text(format_sentences(HYPERBATON))
    assert count_words() == (20, True)
    (shard,) = tmp_path.glob(".deltos/indexes/*/*/tokens-*")
    shard.write_bytes(b"")
    assert count_words() == (20, True)
    assert {path.name for path in corpus.iterdir()} == {
        "early.conllu",
        "late.conllu",
        "metadata.tsv",
    }


def test_search_corpus_needs_no_writable_home(corpus, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path / "missing"))
    assert deltos.search_corpus(corpus, ALL_WORDS).count == 23


def test_file_variants_give_same_matches(tmp_path, monkeypatch):
    text = format_sentences(ABSOLUTE, HYPERBATON)
    variants = [
        text,
        "\ufeff" + text.replace("\n", "\r\n"),
        unicodedata.normalize("NFD", text).rstrip(),
        "\n# newdoc\n\n" + text.replace("\n\n", "\n \n\n").replace("\n2", " \n# note\n 2"),
        "",
    ]
    for index, variant in enumerate(variants):
        (tmp_path / f"{index}.conllu").write_text(variant, newline="")
    monkeypatch.setattr(conllu_chunks, "_CHUNK_CHARACTERS", 100)
    result = deltos.search_corpus(tmp_path, 'pattern { V -[OBJ]-> O; O [lemma="φόβος"] }')
    assert result.warnings == ["1 of 5 works, such as 4, have no words"]
    matches = result.matches
    assert [(m.work, m.sentence, m.nodes["V"].form) for m in matches] == [
        (w, 2, "ἔχει") for w in "0123"
    ]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (UD_SENTENCE.replace("\tcc\t", "\t").encode(), "line 3 of the CoNLL-U has 9 tab"),
        (UD_SENTENCE.replace("\n4\t", "\n5\t").encode(), "line 7 of the CoNLL-U has the ID '5'"),
        (f"{UD_SENTENCE}\n# sent_id = s2\n".encode(), "line 9 of the CoNLL-U has no sentence"),
        (UD_SENTENCE.encode("utf-16"), "not UTF-8"),
    ],
    ids=["columns", "id", "truncated", "encoding"],
)
def test_search_corpus_names_malformed_file_and_line(tmp_path, content, message):
    (tmp_path / "bad.conllu").write_bytes(content)
    with pytest.raises(deltos.InputError, match=rf"bad\.conllu: .*{message}"):
        deltos.search_corpus(tmp_path, ALL_WORDS)
