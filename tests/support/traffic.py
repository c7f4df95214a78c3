"""A sample request for each service, and a load generator."""

import shutil
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

from deltos_core import artifact, model_registry
from support.texts import ILIAD

DECREE = "ἔδοξεν τῇ βο[...] καὶ τῷ δήμῳ"


def _disambiguate_sample(client):
    lemma = client.fitted_lemmas()[0]
    return client.disambiguate(lemma, [[lemma, "θεός", "πόλις"]], lemmatized=True)


SAMPLE_CALLS = {
    "parser": lambda client: client.annotate(ILIAD),
    "lemmatizer": lambda client: client.lemmatize(ILIAD),
    "sense-model": _disambiguate_sample,
    "restorer": lambda client: client.restore(DECREE),
    "attributor": lambda client: client.attribute(DECREE),
}


@contextmanager
def generate_load(call, thread_count, interval_seconds=0.0):
    """Repeat `call` on `callers` threads, and yield the list of results. Errors are raised on exit."""
    results, stop_event = [], threading.Event()

    def call_until_stopped():
        while not stop_event.wait(interval_seconds):
            results.append(call())

    with ThreadPoolExecutor(thread_count) as pool:
        futures = [pool.submit(call_until_stopped) for _ in range(thread_count)]
        try:
            yield results
        finally:
            stop_event.set()
    for future in futures:
        future.result()


def copy_model_with_version(task, directory, version):
    """Copy the bundled model of `task` to `directory`, with another `version`."""
    shutil.copytree(model_registry.resolve_model_path(task, None), directory)
    artifact.read_manifest(directory).model_copy(update={"version": version}).save(directory)
    return directory
