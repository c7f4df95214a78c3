"""Universal Dependencies output against UD Perseus and UD's validator, on the published data."""

import io
import json

from udtools.validator import Validator

from deltos_core.corpus import conventions
from deltos_core.document import Document
from deltos_core.formats import readers
from deltos_training.data import sources
from deltos_training.evaluation import conll_metrics, treebank
from support.processes import run_deltos

# Each floor is less than half a point below the score in docs/universal-dependencies.md.
CONVERSION_LAS_FLOOR = 98.0
PARSING_LAS_FLOOR = 80.3


def test_conversion_of_gold_trees_meets_floor(data):
    gold = sources.read_treebank(data / "treebanks/ud-perseus/grc_perseus-ud-dev.conllu")
    sentence_ids = [sentence.metadata["sent_id"] for sentence in gold]
    agdt_sentences = {
        f"{name}@{sentence.metadata['sent_id']}": sentence
        for name in {sentence_id.partition("@")[0] for sentence_id in sentence_ids}
        for sentence in sources.read_treebank(data / "treebanks/agdt-2.1" / name)
    }
    standardized = [conventions.standardize_sentence(agdt_sentences[id]) for id in sentence_ids]
    converted = treebank.convert_to_gold_scheme(gold, standardized)
    tuning_scores, held_out_scores = (
        conll_metrics.score_sentences(gold[start::2], converted[start::2]) for start in (0, 1)
    )
    print(f"tuning half: {tuning_scores}\nheld-out half: {held_out_scores}")
    assert min(tuning_scores["LAS"], held_out_scores["LAS"]) >= CONVERSION_LAS_FLOOR


def test_evaluate_on_ud_gold_meets_floor(data):
    path = data / "treebanks/ud-perseus/grc_perseus-ud-test.conllu"
    scores = json.loads(run_deltos("evaluate", path, "--to", "json", "--breakdown")[1])
    assert scores["all"]["LAS"] >= PARSING_LAS_FLOOR
    assert "relation nsubj" in scores
    assert "calibration error" not in scores


def test_ud_output_of_sample_editions_passes_validator_level_2(data, local_client):
    paths = sorted(data.glob("texts/*/data/*/*/tlg*.xml"))
    assert len(paths) == 25
    report = io.StringIO()
    validator = Validator(lang="grc", level=2, output=report)
    for path in paths:
        passage = next(readers.read_passages(path))
        document = passage.to_document()
        passage.citations.apply_to(document)
        sample = Document(document.text, document.sentences[::25])
        output = local_client.annotate(sample).to_ud()
        assert "\troot\t" in output
        assert validator.validate_file_handle(io.StringIO(output)).passed(), report.getvalue()
