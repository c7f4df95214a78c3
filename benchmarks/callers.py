"""One caller class for each interface. Each method runs one feature on a list of texts."""

import json
import subprocess
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import partial
from pathlib import Path

import httpx
from measuring import DELTOS, TOKEN, connect_to_new_server, find_free_port, load_engines

import deltos
from deltos_core import documentary
from deltos_core.passage import Passage
from deltos_core.senses import occurrences, snippet_table, snippets

LEMMA = "θυμός"
LEMMA_BY_TABLE = {"mus": "μῦς", "harmonia": "ἁρμονία"}
SENSE_COUNT = 3
ITHACA_OPTIONS = {"notation": "ithaca"}


class EngineCaller:
    """The baseline: calls the tokenizer and the engines directly, and serializes no result."""

    def __init__(self) -> None:
        self.parser, self.lemmatizer, self.sense_model, self.restorer, self.attributor = (
            load_engines()
        )

    def _iter_annotated_chunks(self, text: str) -> Iterator[deltos.Document]:
        for chunk in Passage(text).split_into_chunks():
            document = chunk.to_document()
            self.parser.annotate(document.sentences)
            self.lemmatizer.annotate(document.sentences)
            yield document

    def annotate(self, texts: list[str]) -> None:
        deque(self._iter_annotated_chunks(*texts), 0)

    def restore(self, texts: list[str]) -> None:
        options = documentary.EditionOptions("restorer", documentary.DEFAULT_CANDIDATE_COUNT)
        for text in texts:
            deque(
                self.restorer.iter_restored_gaps(
                    documentary.Edition(text, **ITHACA_OPTIONS), options
                ),
                0,
            )

    def attribute(self, texts: list[str]) -> None:
        options = documentary.EditionOptions(
            "attributor", documentary.DEFAULT_PLACE_COUNT, documentary.DEFAULT_PARALLEL_COUNT
        )
        for text in texts:
            self.attributor.attribute(documentary.Edition(text, **ITHACA_OPTIONS), options)

    def disambiguate(self, texts: list[str]) -> None:
        fit = self.sense_model.fit_store[LEMMA]
        document = deltos.Document.concatenate(self._iter_annotated_chunks(*texts))
        occurrence_snippets, usages = occurrences.find_occurrences(
            document, LEMMA, fit.settings.window or snippets.DEFAULT_WINDOW
        )
        occurrence_snippets.genres = [""] * len(usages)
        self.sense_model.disambiguate(fit, occurrence_snippets)

    def fit(self, paths: list[str]) -> None:
        path = Path(*paths)
        source = snippet_table.extract_snippets(
            snippet_table.read_snippet_table(path), LEMMA_BY_TABLE[path.stem], None
        )
        deque(self.sense_model.fit(source.snippets, snippets.FitConfig(senses=SENSE_COUNT)), 0)


class SdkCaller:
    def __init__(self, client: deltos.Client) -> None:
        self.client = client

    def annotate(self, texts: list[str]) -> None:
        self.client.annotate(*texts)

    def restore(self, texts: list[str]) -> None:
        assert all(result.gaps for result in self.client.restore_many(texts, **ITHACA_OPTIONS))

    def attribute(self, texts: list[str]) -> None:
        assert all(result.places for result in self.client.attribute_many(texts, **ITHACA_OPTIONS))

    def disambiguate(self, texts: list[str]) -> None:
        assert self.client.disambiguate(LEMMA, *texts)

    def fit(self, paths: list[str]) -> None:
        self.client.fit_senses(
            LEMMA_BY_TABLE[Path(*paths).stem], snippets=paths[0], senses=SENSE_COUNT
        )


class HttpCaller:
    def __init__(self, client: httpx.Client) -> None:
        self.client = client

    def _post_json(self, route: str, **fields: object) -> None:
        response = self.client.post(f"/v1/{route}", json=fields)
        assert response.is_success, response.text  # httpx's own error cannot be pickled.

    def annotate(self, texts: list[str]) -> None:
        self._post_json("annotate", text=texts[0])

    def restore(self, texts: list[str]) -> None:
        self._post_json("restore-many", texts=texts, **ITHACA_OPTIONS)

    def attribute(self, texts: list[str]) -> None:
        self._post_json("attribute-many", texts=texts, **ITHACA_OPTIONS)

    def disambiguate(self, texts: list[str]) -> None:
        self._post_json("disambiguate", lemma=LEMMA, text=texts[0])


class BatchCaller:
    """Starts a process for each call, so start-up time is included."""

    def __init__(self, scratch_directory: Path) -> None:
        self.directory, self.call_count = scratch_directory, 0

    def _run_deltos(self, *arguments: object) -> None:
        command = [*DELTOS, *map(str, arguments), "--threads", "1"]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)

    def _write_input(self, text: str) -> Path:
        self.call_count += 1
        path = self.directory / str(self.call_count) / "text.txt"
        path.parent.mkdir()
        path.write_text(text)
        return path

    def annotate(self, texts: list[str]) -> None:
        directory = self._write_input(*texts).parent
        self._run_deltos("batch", directory, directory.with_suffix(".out"))


class CommandCaller(BatchCaller):
    def _process_editions(self, command: str, texts: list[str]) -> None:
        lines = (json.dumps({"id": index, "text": text}) for index, text in enumerate(texts))
        self._run_deltos(
            command, "--jsonl", self._write_input("\n".join(lines)), "--notation", "ithaca"
        )

    def annotate(self, texts: list[str]) -> None:
        self._run_deltos("annotate", self._write_input(*texts))

    def restore(self, texts: list[str]) -> None:
        self._process_editions("restore", texts)

    def attribute(self, texts: list[str]) -> None:
        self._process_editions("attribute", texts)

    def disambiguate(self, texts: list[str]) -> None:
        self._run_deltos("senses", "disambiguate", LEMMA, self._write_input(*texts))

    def fit(self, paths: list[str]) -> None:
        lemma = LEMMA_BY_TABLE[Path(*paths).stem]
        self._run_deltos("senses", "fit", lemma, "--snippets", *paths, "--senses", SENSE_COUNT)


@contextmanager
def _open_sdk_caller(
    connect: Callable[[], AbstractContextManager[deltos.Client]], _: Path
) -> Iterator[SdkCaller]:
    with connect() as client:
        yield SdkCaller(client)


@contextmanager
def _open_http_caller(_: Path) -> Iterator[HttpCaller]:
    port, headers = find_free_port(), {"Authorization": f"Bearer {TOKEN}"}
    address = f"http://127.0.0.1:{port}"
    with (
        connect_to_new_server("--web-port", port),
        httpx.Client(base_url=address, headers=headers, timeout=None, trust_env=False) as client,
    ):
        yield HttpCaller(client)


CALLERS = {
    "Engine": lambda _: nullcontext(EngineCaller()),
    "SDK, in-process": partial(_open_sdk_caller, partial(deltos.local, threads=1)),
    "SDK, gRPC": partial(_open_sdk_caller, connect_to_new_server),
    "HTTP": _open_http_caller,
    "Command": lambda scratch_directory: nullcontext(CommandCaller(scratch_directory)),
    "Batch": lambda scratch_directory: nullcontext(BatchCaller(scratch_directory)),
}
