import io
import json
import lzma

import numpy as np
import pytest

from deltos_core import artifact
from deltos_core.document import Document
from deltos_core.errors import ModelError
from deltos_core.formats import treebank
from deltos_services.orthography import viterbi
from deltos_services.orthography.word_model import FILES, WordModel
from deltos_training.data import lexicon, sources
from deltos_training.data.corpus import Corpus
from deltos_training.data.prepared import PreparedDataset
from deltos_training.export.artifact_builder import TrainingRun
from deltos_training.tasks.word_model import recipe
from support.treebanks import make_sentence

# Each held-out text has words of its own, and a copy in a training source of the other kind.
TEST_PAPYRUS = "ονοσ καμηλοσ ιπποσ βουσ αιξ κυων"
DEV_PAPYRUS = "σιτοσ κριθη φακοσ"
TEST_SENTENCE = "εισ δυο τρεισ τεσσαρεσ πεντε εξ"
DEV_SENTENCE = "επτα οκτω εννεα δεκα ενδεκα δωδεκα"


def make_plain_sentence(text):
    return make_sentence(*(f"{word} 0 PRED" for word in text.split()))


def write_editions(path, *texts):
    words = " ".join(texts).split()
    buffer = io.BytesIO()
    np.savez(
        buffer,
        forms=np.frombuffer("\n".join(words).encode("utf-16-le"), np.uint8),
        byte_planes=np.outer([1, 0, 0], range(len(words))).astype(np.uint8),
        lengths=np.array([len(text.split()) for text in texts], np.uint8),
        is_papyrus=np.zeros(len(texts), bool),
    )
    path.write_bytes(lzma.compress(buffer.getvalue()))


@pytest.fixture(scope="module")
def model_directory(tmp_path_factory):
    data = tmp_path_factory.mktemp("data")
    for name in ("eval", "papyri"):
        (data / name).mkdir()
    for path, text in ((sources.DEV_PATH, DEV_SENTENCE), (sources.TEST_PATH, TEST_SENTENCE)):
        sentences = [make_plain_sentence(text)]
        (data / path).write_text(
            Document(treebank.assign_offsets(sentences), sentences).to_conllu()
        )
    papyri = {11: f"χαιρειν {TEST_SENTENCE}", 13: TEST_PAPYRUS, 14: DEV_PAPYRUS}
    fields = dict.fromkeys(("not_before", "not_after", "place"))
    (data / "papyri/papyri.jsonl").write_text(
        "\n".join(json.dumps({"id": key, "text": text, **fields}) for key, text in papyri.items())
    )
    corpus = Corpus.from_sentences(
        (source, make_plain_sentence(text))
        for source, text in (
            (sources.Source.TREEBANK, "οὐ δὲ τῷ δήμῳ"),
            (sources.Source.TREEBANK, TEST_PAPYRUS),
            (sources.Source.PAPYGREEK, DEV_PAPYRUS),
            (sources.Source.CORPUS, "λόγος"),
        )
    )
    dev = [make_plain_sentence(DEV_SENTENCE)]
    PreparedDataset(corpus, lexicon.build_lexicon(corpus), set(), dev).save(data / "prepared")
    write_editions(data / "editions.npz.xz", "μῦθος", DEV_SENTENCE, TEST_PAPYRUS)
    run = TrainingRun.create(data / "run", "deltos train word-model")
    recipe.train(data, data / "prepared", run, data / "editions.npz.xz")
    return run.model_directory


def test_train_counts_no_held_out_text(model_directory):
    words = {
        spelling for spelling in WordModel.load(model_directory).spellings if spelling.isalpha()
    }
    assert words == {"ουδε", "τω", "τωι", "δημω", "δημωι", "λογοσ", "χαιρειν", "μυθοσ"}
    assert artifact.read_manifest(model_directory).licence == "CC BY-SA 4.0"


def test_trained_model_segments_its_words(model_directory):
    letters = "ουδετωιδημωιχαιρειν"
    decoder = viterbi.Decoder(WordModel.load(model_directory), letters, lambda s, e: 0 * (s + e))
    _, words = decoder.decode_segment(viterbi.Segment(0, len(letters)))
    assert [end for end, _ in words] == [4, 7, 12, 19]


def test_load_rejects_corrupt_table(model_directory, tmp_path):
    copy = model_directory.copy(tmp_path / "model")
    (copy / FILES[1]).write_bytes(b"")
    with pytest.raises(ModelError, match="corrupt"):
        WordModel.load(copy)
