import pytest

from deltos_services.lemmatizer.stems import StemTable
from deltos_training.data import morpheus
from deltos_training.data.corpus import Corpus
from deltos_training.data.lemma_convention import LemmaConvention
from deltos_training.tasks.lemmatizer import tables

FILES = {
    "steminds/nomind": "fulak :fu/lac:c_kos:masc\n2xamai xamai/:xamai/:adverb",
    "steminds/vbind": "3nom :nomi/zw:izw\neip :ei)=pon:aor2",
    "derivs/ascii/izw.asc": "is   aor1 izw",
    "endtables/ascii/c_kos.asc": "<G>essi</G> c_kos masc/fem dat pl epic",
    "endtables/ascii/aor1.asc": "<G>ai</G> aor1 aor inf act",
    "endtables/ascii/aor2.asc": "<G>ei=n</G> aor2 aor inf act",
}


@pytest.fixture(scope="module")
def find_lemmas(tmp_path_factory):
    directory = tmp_path_factory.mktemp("morpheus")
    for name, text in FILES.items():
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (directory / name).write_text(text)
    morphs = morpheus.decode_morphs(morpheus.encode_morphs(morpheus.read_morphs(directory)))
    lemmas = {morph.lemma for morph in morphs}
    headwords = tables.build_headwords(Corpus.from_sentences([]), set(), lemmas, {"εἶπον": "λέγω"})
    tables.build_stem_table(morphs, headwords, LemmaConvention({})).save(directory)
    stems = StemTable.load(directory)
    return lambda *query: [(headwords[n], score) for n, score in stems.find_lemmas(*query)]


@pytest.mark.parametrize(
    ("letters", "tag", "expected"),
    [
        ("φυλακεσσι", "n-p---md-", [("φύλαξ", 1)]),
        ("φυλακεσσι", "n-p---fd-", [("φύλαξ", 0.5)]),
        ("νομισαι", "v--ana---", [("νομίζω", 1)]),
        ("ειπειν", "v--ana---", [("λέγω", 1)]),
        ("χαμαι", "d--------", [("χαμαί", 1)]),
        ("φυλακαι", "n-p---mn-", []),
    ],
)
def test_find_lemmas_joins_stem_and_ending_of_one_class(find_lemmas, letters, tag, expected):
    assert find_lemmas(letters, tag) == expected
