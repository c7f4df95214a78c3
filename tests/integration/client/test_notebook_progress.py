"""Progress in a notebook. test_notebooks.py has a bar in a real kernel."""

import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest

import deltos
from deltos import progress_bars
from support import sense_corpora
from support.texts import ILIAD, LONG

FORMULA = "τῇ βο[..]ῇ"


class FakeNotebookCell:
    """A fake IPython that records each state of the cell's output."""

    def __init__(self):
        self.states, self.drawn = [], threading.Event()

    def get_ipython(self):
        return SimpleNamespace(kernel=None)

    def display(self, bar, display_id):
        self.update(bar)
        return self

    def update(self, bar, raw=False):
        self.states.append(None if raw else (bar.tasks[0].description, bar.tasks[0].total))
        self.drawn.set()


@pytest.fixture
def cell(monkeypatch):
    cell = FakeNotebookCell()
    for name in ("IPython", "IPython.display"):
        monkeypatch.setitem(sys.modules, name, cell)
    monkeypatch.setattr(progress_bars, "PROGRESS_DELAY_SECONDS", 0)
    monkeypatch.setattr(progress_bars, "_DRAWS_PER_SECOND", float("inf"))
    return cell


@pytest.mark.parametrize(
    ("call", "state"),
    [
        (lambda client: client.tokenize(LONG), ("tokenized 2 of 3 chunks", 3)),
        (
            lambda client: list(client.annotate_many([ILIAD] * 3)),
            ("annotated 2 of 3 texts", 3),
        ),
        (
            lambda client: list(client.restore_many([FORMULA] * 2)),
            ("restored 1 of 2 texts", 2),
        ),
        (
            lambda client: list(client.attribute_many(map(str, [ILIAD] * 2))),
            ("attributed 2 texts", None),
        ),
    ],
)
def test_long_call_shows_then_clears_bar(client, cell, call, state):
    call(client)
    assert state in cell.states
    assert cell.states[-1] is None


def test_fit_senses_shows_stages_unless_callback_is_passed(local_client, cell, tmp_path):
    options = {
        "snippets": sense_corpora.write_snippet_table(tmp_path / "t.tsv"),
        "senses": 1,
        "iterations": 40,
    }
    local_client.fit_senses("κόρη", progress=lambda _: None, **options)
    assert cell.states == []
    local_client.fit_senses("κόρη", **options)
    assert cell.states[-2:] == [("sampling", 40), None]


def test_annotate_corpus_shows_token_rate(cell, tmp_path):
    (tmp_path / "iliad.txt").write_text(ILIAD)
    deltos.annotate_corpus(tmp_path / "iliad.txt", tmp_path / "out", model="fast")
    assert cell.states[-2][0].startswith("13 tokens, ")


def test_track_progress_draws_before_first_item_and_clears_on_error(cell):
    def iter_after_draw():
        cell.drawn.wait(60)
        raise KeyboardInterrupt
        yield

    with pytest.raises(KeyboardInterrupt):
        list(progress_bars.track_progress(iter_after_draw(), "{} done", 5))
    assert cell.states == [("0 of 5 done", 5), None]


def test_bar_hidden_when_disabled_threaded_quick_or_outside_notebook(
    local_client, cell, monkeypatch, capfd
):
    deltos.local(progress=False).tokenize(LONG)
    with ThreadPoolExecutor() as pool:
        pool.submit(local_client.tokenize, LONG).result()
    with monkeypatch.context() as patch:
        patch.setattr(progress_bars, "PROGRESS_DELAY_SECONDS", 600)
        local_client.tokenize(LONG)
    monkeypatch.setattr(cell, "get_ipython", lambda: None)  # A script that imports IPython.
    local_client.tokenize(LONG)
    assert (cell.states, *capfd.readouterr()) == ([], "", "")
