import deltos
from deltos_core.document import Document
from deltos_core.formats import treebank
from deltos_services.sense_model.vectors import LemmaVectors
from deltos_training.data import sources
from support import sense_corpora
from support.processes import run_deltos
from support.treebanks import make_sentence


def write_treebank(path, *texts, **metadata):
    sentences = [
        make_sentence(*(f"{word} 0 PRED" for word in text.split()), **metadata) for text in texts
    ]
    document = Document(treebank.assign_offsets(sentences), sentences)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(document.to_agdt() if path.suffix == ".xml" else document.to_conllu())


def test_iter_training_sentences_excludes_held_out_text_from_all_sources(tmp_path):
    write_treebank(tmp_path / sources.DEV_PATH, "οὐδὲ λέγει .")
    write_treebank(tmp_path / sources.TEST_PATH, "ἓν δύο τρία τέτταρα πέντε ἓξ ἑπτά")
    write_treebank(tmp_path / "treebanks/ud-perseus/grc_perseus-ud-test.conllu", "ἄλφα βῆτα")
    write_treebank(
        tmp_path / "treebanks/gorman/a.xml", "ΟΥ ΔΕ ΛΕΓΕΙ", "πρῶτον", "Πρῶτον ,", "ἄλφα βῆτα"
    )
    write_treebank(tmp_path / "treebanks/gorman/athen12.xml", "δεῖπνον")
    write_treebank(tmp_path / "treebanks/pedalion/b.xml", "σοφισταί", document_id="0008-001")
    write_treebank(
        tmp_path / "corpus/conllu/0001-001.conllu",
        "καὶ δύο τρία , τέτταρα πέντε ἓξ ἑπτὰ",
        "δεύτερον",
        "δεῖπνον",
    )
    write_treebank(tmp_path / "corpus/conllu/0002-001.conllu", "χειρί", analysis="manual")
    write_treebank(tmp_path / "corpus/conllu/0008-001.conllu", "συμπόσιον")
    assert [s[0].form for _, s in sources.iter_training_sentences(tmp_path)] == [
        "πρῶτον",
        "δεύτερον",
    ]


def test_train_senses_excludes_held_out_sentences(tmp_path):
    corpus_directory = sense_corpora.write_corpus(tmp_path / "corpus")
    held_out_text = "κόρη σαλάμανδρα " * 9
    write_treebank(tmp_path / sources.TEST_PATH, held_out_text)
    write_treebank(corpus_directory / "poetry1.conllu", held_out_text)
    status, _, log = run_deltos(
        "train", "senses", tmp_path, "--run", tmp_path / "run", "--lemma", "κόρη"
    )
    assert status == 0, log
    keys = LemmaVectors.load(tmp_path / "run/model").keys
    assert "ὀφθαλμός" in keys
    assert "σαλάμανδρα" not in keys
    assert len(deltos.local(sense_model=tmp_path / "run/model").senses("κόρη").senses) >= 2
