import pytest

from support.search_corpora import write_corpus


@pytest.fixture(scope="module", autouse=True)
def home(tmp_path_factory):
    """A private home directory, for the indexes."""
    directory = tmp_path_factory.mktemp("home")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HOME", str(directory))
        yield directory


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    return write_corpus(tmp_path_factory.mktemp("search") / "corpus")
