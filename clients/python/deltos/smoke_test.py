"""One sample request to each service of a server, for `helm test`."""

from collections.abc import Callable, Collection, Iterator
from contextlib import suppress

import tenacity

from deltos.client import Client
from deltos_core.errors import DeltosError, NotServedError, ServerError, UnavailableError

_SENTENCE = "μῆνιν ἄειδε θεά"
_DECREE = "ἔδοξεν τῇ βο[...] καὶ τῷ δήμῳ"
_RETRY_INTERVAL_SECONDS = 2


def _sample_parser(client: Client, timeout: float) -> list[str | None]:
    try:
        return [token.relation for token in client.annotate(_SENTENCE, timeout=timeout).tokens]
    except NotServedError:  # `annotate` also needs the lemmatizer.
        return [token.form for token in client.tokenize(_SENTENCE, timeout=timeout).tokens]


def _sample_lemmatizer(client: Client, timeout: float) -> list[str | None]:
    return [token.lemma for token in client.lemmatize(_SENTENCE, timeout=timeout).tokens]


def _sample_sense_model(client: Client, timeout: float) -> list[str | None]:
    if not (lemmas := client.fitted_lemmas(timeout=timeout)):
        return ["no fitted lemmas"]
    snippet = [lemmas[0], "θεός", "πόλις"]
    usages = client.disambiguate(lemmas[0], [snippet], lemmatized=True, timeout=timeout)
    return [f"{lemmas[0]}, sense {usage.sense}" for usage in usages]


def _sample_restorer(client: Client, timeout: float) -> list[str | None]:
    restoration = client.restore(_DECREE, timeout=timeout)
    return [restoration.restored for gap in restoration.gaps if gap.candidates]


def _sample_attributor(client: Client, timeout: float) -> list[str | None]:
    return [place.name for place in client.attribute(_DECREE, top=1, timeout=timeout).places]


# A release may serve any model, so a result is required to be complete, not to have certain values.
_SAMPLERS: dict[str, Callable[[Client, float], list[str | None]]] = {
    "parser": _sample_parser,
    "lemmatizer": _sample_lemmatizer,
    "sense-model": _sample_sense_model,
    "restorer": _sample_restorer,
    "attributor": _sample_attributor,
}


def check_services(client: Client, tasks: Collection[str], timeout: float) -> Iterator[str]:
    """Call the service of each of `tasks`, and yield a line with its result or its error.

    Args:
        client: A client of the server.
        tasks: The services to call.
        timeout: The time limit of each request, and of the wait for the server to start.

    Raises:
        UnavailableError: The server did not start within `timeout`.
        ServerError: A service failed, or returned an incomplete result.
    """
    _wait_for_server(client, timeout)
    failed_tasks = []
    for task in tasks:
        try:
            values = _SAMPLERS[task](client, timeout)
            if not (values and all(values)):
                raise ServerError(f"incomplete result {values}")
            yield f"{task}: ok ({' '.join(map(str, values))})"
        except DeltosError as error:
            failed_tasks.append(task)
            yield f"{task}: failed ({error})"
    if failed_tasks:
        raise ServerError(f"{', '.join(failed_tasks)} failed: see `deltos cluster status`")


def _wait_for_server(client: Client, timeout: float) -> None:
    """Wait for any response. KubeRay creates the Service only once every application runs."""
    for attempt in tenacity.Retrying(
        retry=tenacity.retry_if_exception_type(UnavailableError),
        wait=tenacity.wait_fixed(_RETRY_INTERVAL_SECONDS),
        stop=tenacity.stop_before_delay(timeout),
        reraise=True,
    ):
        with attempt, suppress(NotServedError):
            client.tokenize(_SENTENCE, timeout=timeout)
