import pytest

from support.sense_corpora import FAST_FIT_OPTIONS, write_corpus, write_snippet_table


@pytest.fixture(autouse=True)
def isolated_home(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))


@pytest.fixture(scope="module")
def table_path(tmp_path_factory):
    return write_snippet_table(tmp_path_factory.mktemp("senses") / "kore.tsv")


@pytest.fixture
def corpus(tmp_path):
    return write_corpus(tmp_path / "corpus")


@pytest.fixture(scope="module")
def fit(local_client, table_path):
    return local_client.fit_senses("κόρη", snippets=table_path, **FAST_FIT_OPTIONS)
