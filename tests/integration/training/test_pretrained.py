"""Fine-tuning, export and serving of tiny, randomly initialized transformers checkpoints."""

import numpy as np
import pytest
import torch
import transformers
from hypothesis import given
from hypothesis import strategies as st

import deltos
from deltos_core import artifact
from deltos_services.inference import padding, subword_tokenizer
from deltos_training.data import sources
from deltos_training.data.prepared import PreparedDataset
from deltos_training.evaluation import conll_metrics
from deltos_training.export import artifact_builder
from deltos_training.papers.pretrained import checkpoints, recipe
from deltos_training.papers.pretrained.encoder import PretrainedEncoder
from deltos_training.tasks.parser import packaging
from deltos_training.tasks.parser.batches import SpellingCollator
from deltos_training.tasks.parser.network import BaseParserNetwork
from deltos_training.tasks.parser.task import ParserTask
from support.processes import Server
from support.treebanks import make_clauses, make_document

# Most Greek letters are missing, as they are from t5-small.
SUBWORDS = [(subword, -1.0) for subword in ("▁", "▁the", "ος", "ον", "ει", ".", *"nvl-")]
WINDOW_LENGTH = 30


@pytest.fixture(scope="module")
def prepared(data_directory):
    return PreparedDataset.load(data_directory / "prepared")


def save_checkpoint(directory, model_class, config, tokenizer):
    torch.manual_seed(0)
    config.vocab_size = len(tokenizer)
    model_class(config).save_pretrained(directory)
    tokenizer.save_pretrained(directory)
    return str(directory)


@pytest.fixture(scope="module")
def roberta(tmp_path_factory):
    special_tokens = [(subword, 0.0) for subword in ("<s>", "<pad>", "</s>", "<unk>")]
    config = transformers.XLMRobertaConfig(
        hidden_size=48,
        intermediate_size=48,
        num_hidden_layers=1,
        num_attention_heads=2,
        max_position_embeddings=WINDOW_LENGTH + 2,
        hidden_dropout_prob=0,
        initializer_range=0.1,
    )
    tokenizer = transformers.XLMRobertaTokenizer(vocab=special_tokens + SUBWORDS)
    return save_checkpoint(
        tmp_path_factory.mktemp("xlm"), transformers.XLMRobertaModel, config, tokenizer
    )


@pytest.fixture(scope="module")
def t5(tmp_path_factory):
    special_tokens = [(subword, 0.0) for subword in ("<pad>", "</s>", "<unk>")]
    config = transformers.T5Config(
        d_model=64, d_kv=16, d_ff=64, num_layers=1, num_heads=4, dropout_rate=0
    )
    tokenizer = transformers.T5Tokenizer(vocab=special_tokens + SUBWORDS, extra_ids=0)
    model_class = transformers.T5ForConditionalGeneration
    return save_checkpoint(tmp_path_factory.mktemp("t5"), model_class, config, tokenizer)


def test_adapter_parser_and_t5_lemmatizer_train_and_serve(
    data_directory, prepared, roberta, t5, tmp_path
):
    parser_run, lemmatizer_run = (
        artifact_builder.TrainingRun.create(tmp_path / name, "", threads=1)
        for name in ("xlm", "t5")
    )
    overrides = {"examples": 20_000, "learning_rate": 6e-3}
    recipe.train_parser(
        prepared, parser_run, roberta, head_type="biaffine", use_adapters=True, **overrides
    )
    recipe.train_lemmatizer(prepared, lemmatizer_run, t5, **overrides)
    training_record = artifact.verify_artifact(parser_run.model_directory, "parser").training
    assert 0 < training_record["trained_parameters"] < training_record["parameters"]

    with pytest.raises(deltos.InputError, match="head was biaffine, is now dense"):
        recipe.train_parser(
            prepared, parser_run, roberta, head_type="dense", use_adapters=True, **overrides
        )
    with pytest.raises(deltos.InputError, match="the checkpoint differs"):
        recipe.train_lemmatizer(prepared, lemmatizer_run, roberta, **overrides)

    gold = sources.read_sentences(data_directory / sources.TEST_PATH)
    long_input = [["ὁ", "ἵππος", "ἔχει", "τὸν", "δοῦλον"] * 50 + ["λο" * 200, "ϙϙϡα", "."]]
    local_client = deltos.local(
        parser_run.model_directory, lemmatizer=lemmatizer_run.model_directory
    )
    model_options = [
        "--model",
        parser_run.model_directory,
        "--lemmatizer",
        lemmatizer_run.model_directory,
    ]
    with (
        Server(tmp_path, *model_options, "--only", "parser", "--only", "lemmatizer") as server,
        deltos.connect(
            server.address, token=server.token, model="xlm", lemmatizer="t5"
        ) as remote_client,
    ):
        predicted = remote_client.annotate(document := make_document(gold))
        assert predicted.sentences == local_client.annotate(document).sentences
        (sentence,) = remote_client.annotate(long_input, probabilities=True).sentences
    scores = conll_metrics.score_sentences(gold, predicted.sentences)
    assert min(scores[metric] for metric in ("XPOS", "LAS", "Lemmas")) > 90, scores
    assert [token.xpos for token in sentence].count("v3spia---") == 50
    assert [token.head for token in sentence].count(0) == 1
    assert sentence[-3].alternatives == (("λο" * 200, 0),)
    with pytest.raises(
        deltos.ModelError, match="architecture pretrained, but this requires deltos"
    ):
        packaging.load_parser(parser_run.model_directory)


@pytest.mark.parametrize("use_adapters", [True, False])
def test_encoder_freezes_with_adapters_and_dense_head_scores_long_sentences(
    prepared, roberta, use_adapters
):
    corpus = prepared.corpus
    checkpoint = checkpoints.load_checkpoint(roberta, checkpoints.ENCODER_TYPES, corpus, None)
    encoder = PretrainedEncoder(checkpoint, corpus.tags, "dense", use_adapters)
    collator = SpellingCollator(corpus.tags, checkpoint.tokenizer)
    task = ParserTask(BaseParserNetwork(encoder), corpus, collator, prepared.dev)
    next(task.iter_losses(np.random.default_rng(0), 0, torch.device("cpu")))[0].backward()
    assert {parameter.grad is None for parameter in encoder.pretrained_parameters} == {use_adapters}
    assert encoder.arcs.positions.weight.grad.any()
    arcs = encoder(*collator([next(make_clauses()).tokens * 40], [0], None).inputs)[0]
    assert arcs.shape == (1, 240, 240)


def test_subword_windows_contain_every_word(prepared, roberta):
    tokenizer = checkpoints.load_checkpoint(
        roberta, checkpoints.ENCODER_TYPES, prepared.corpus, None
    ).tokenizer
    assert tokenizer.decode_ids(tokenizer.encode_word("ἵππος")) == "ἵππος"
    assert tokenizer.tokenizer.token_to_id("▁the") not in tokenizer.kept_ids

    @given(st.lists(st.lists(st.text("λόγος.", min_size=1, max_size=60), min_size=1), min_size=1))
    def check_windows(sentences):
        forms, words = padding.index_forms(sentences)
        (inputs,) = tokenizer.iter_inputs(forms, [padding.pad_batch(words)])
        assert inputs["pieces"].shape[1] <= WINDOW_LENGTH
        assert (inputs["pieces"][:, 0] == subword_tokenizer.START).all()
        for column, sentence in enumerate(sentences):
            for row, form in enumerate(sentence):
                span = slice(inputs["firsts"][row, column], inputs["lasts"][row, column] + 1)
                assert inputs["pieces"].ravel()[span].tolist() == tokenizer.encode_word(form)

    check_windows()


def test_load_checkpoint_rejects_wrong_type_and_empty_directory(prepared, t5, tmp_path):
    with pytest.raises(
        deltos.ModelError, match="has model type t5: use a checkpoint of type bert or"
    ):
        checkpoints.load_checkpoint(t5, checkpoints.ENCODER_TYPES, prepared.corpus, None)
    with pytest.raises(deltos.ModelError, match="cannot load"):
        checkpoints.load_checkpoint(str(tmp_path), checkpoints.ENCODER_TYPES, prepared.corpus, None)
