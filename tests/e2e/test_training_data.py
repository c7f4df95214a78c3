from deltos_training.data import holdout, sources


def test_iter_training_sentences_excludes_published_dev_and_test_sets(data):
    dev_and_test = sources.read_sentences(data / sources.DEV_PATH) + sources.read_sentences(
        data / sources.TEST_PATH
    )
    athenaeus = sources.read_sentences(data / "treebanks/ud-perseus/grc_perseus-ud-test.conllu")
    keys = {holdout.get_sentence_key(s) for s in dev_and_test + athenaeus}
    athenaeus_ngrams = {ngram for s in athenaeus for ngram in holdout.iter_word_ngrams(s)}
    all_ngrams = athenaeus_ngrams | {
        ngram for s in dev_and_test for ngram in holdout.iter_word_ngrams(s)
    }
    token_counts = dict.fromkeys(sources.Source, 0)
    for source, sentence in sources.iter_training_sentences(data):
        token_counts[source] += len(sentence)
        assert holdout.get_sentence_key(sentence) not in keys
        assert (athenaeus_ngrams if source == sources.Source.TREEBANK else all_ngrams).isdisjoint(
            holdout.iter_word_ngrams(sentence)
        )
    assert 840_000 < token_counts[sources.Source.TREEBANK] < 880_000
