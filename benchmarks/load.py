"""Load tests: throughput against a bare server, overload, and soak. See docs/operations.md."""

import argparse
import asyncio
import itertools
import random
import sys
import tempfile
import time
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import grpc
import numpy as np
from google.protobuf.message_factory import GetMessageClass
from measuring import (
    SERVE,
    TOKEN,
    find_free_port,
    get_cpu_seconds,
    list_process_tree,
    read_test_texts,
    start_process,
)

import deltos
from deltos_core import grpc_codec, model_registry
from deltos_core.grpc_codec import senses
from deltos_core.senses.snippets import FitConfig, Snippets

METHODS = {
    m.name: m
    for task in model_registry.TASKS
    for m in grpc_codec.get_service_descriptor(task).methods
}
CREDENTIALS = (("authorization", f"Bearer {TOKEN}"),)
CLIENT_COUNTS = (1, 16, 128)
BATCH_SIZE = 32
Fields = dict[str, Any]
Requests = dict[tuple[str, int], list[bytes]]


def build_workload(data: Path) -> Requests:
    """Return serialized requests, keyed by RPC name and item count."""
    with deltos.local() as client:
        crito = client.annotate(next((data / "texts").rglob("tlg0059.tlg003.perseus-grc*.xml")))
        lemma = client.fitted_lemmas()[0]
    sentences = [{"text": crito.text[s[0].start : s[-1].end]} for s in crito.sentences]
    lemmas = [token.lemma for token in crito.tokens]
    contexts = [
        (lemmas[i : i + 7], lemmas[i + 7 : i + 14]) for i in range(0, 14 * 8 * BATCH_SIZE, 14)
    ]

    def read_papyri(name: str) -> list[Fields]:
        texts = read_test_texts(data, f"{name}-papyri")
        return [{"text": text, "notation": "GAP_NOTATION_ITHACA"} for text in texts]

    def make_snippet_fields(batch: list[tuple[list[str], list[str]]]) -> Fields:
        snippets = Snippets.from_contexts(lemma, batch, [0] * len(batch), [""] * len(batch))
        return {"snippets": senses.encode_snippets(snippets)}

    def make_passage_fields(batch: list[Fields]) -> Fields:
        return {"passages": batch, "options": {"lemmatize": True}}

    def make_edition_fields(batch: list[Fields]) -> Fields:
        return {"editions": batch}

    gaps = [edition for edition in read_papyri("restore") if edition["text"].count("?") == 5][:16]
    fit = {"settings": senses.encode_settings(FitConfig(senses=2, chains=2, iterations=40))}
    request_specs = {
        "Parse": (sentences, (1, BATCH_SIZE), make_passage_fields),
        "Lemmatize": (sentences, (1, BATCH_SIZE), lambda batch: {"passages": batch}),
        "Disambiguate": (contexts, (1, BATCH_SIZE), make_snippet_fields),
        "Restore": (gaps, (1,), make_edition_fields),
        "Attribute": (
            read_papyri("attribute")[: 4 * BATCH_SIZE],
            (1, BATCH_SIZE),
            make_edition_fields,
        ),
        "ParseStream": (
            [sentence["text"] for sentence in sentences],
            (BATCH_SIZE,),
            lambda batch: {"passage": {"text": " ".join(batch)}},
        ),
        "FitSenses": (contexts, (BATCH_SIZE,), lambda batch: make_snippet_fields(batch) | fit),
    }
    return {
        (name, size): [
            GetMessageClass(METHODS[name].input_type)(
                **fields(items[start : start + size])
            ).SerializeToString()
            for start in range(0, len(items) - size + 1, size)
        ]
        for name, (items, sizes, fields) in request_specs.items()
        for size in sizes
    }


class Target(NamedTuple):
    """A server's address and the id of its root process."""

    address: str
    pid: int

    def open_channel(self) -> grpc.aio.Channel:
        return grpc.aio.insecure_channel(self.address, [("grpc.use_local_subchannel_pool", 1)])

    def measure_memory_mb(self) -> Counter[str]:
        """Return private memory by process role. Unlike PSS, it is independent of other programs."""
        sizes: Counter[str] = Counter()
        for process in list_process_tree(self.pid):
            title = process.cmdline()[0].rpartition(":")[2]
            usage = process.memory_info()
            name = title if title in (*model_registry.TASKS, "ProxyActor") else "rest"
            sizes[name] += round((usage.rss - usage.shared) / 2**20)
        return sizes


async def send_request(
    channel: grpc.aio.Channel,
    name: str,
    request: bytes,
    timeout: float = 600,
    metadata: Sequence[tuple[str, str]] = CREDENTIALS,
) -> tuple[str, float]:
    """Return the gRPC status name and the latency in seconds."""
    method, start = METHODS[name], time.perf_counter()
    path = f"/{method.containing_service.full_name}/{name}"
    try:
        if method.server_streaming:
            async for _ in channel.unary_stream(path)(request, timeout=timeout, metadata=metadata):
                pass
        else:
            await channel.unary_unary(path)(request, timeout=timeout, metadata=metadata)
    except grpc.aio.AioRpcError as error:
        return error.code().name, time.perf_counter() - start
    return "OK", time.perf_counter() - start


def format_percentiles(seconds: list[float]) -> str:
    return "{:.1f} | {:.1f}".format(*1000 * np.percentile(seconds, [50, 99]))


async def run_closed_loop(
    target: Target, name: str, requests: list[bytes], clients: int, seconds: float
) -> tuple[float, list[float]]:
    """Return the request rate and latencies of `clients` connections with one request in flight each."""
    latencies, request_cycle, start = [], itertools.cycle(requests), time.perf_counter()

    async def run_client() -> None:
        async with target.open_channel() as channel:
            await channel.channel_ready()
            while time.perf_counter() - start < seconds:
                status, elapsed_seconds = await send_request(channel, name, next(request_cycle))
                assert status == "OK", status
                latencies.append(elapsed_seconds)

    await asyncio.gather(*(run_client() for _ in range(clients)))
    return len(latencies) / (time.perf_counter() - start), latencies


async def warm_up(target: Target, requests: Requests) -> None:
    async with target.open_channel() as channel:
        for (name, _), batch in requests.items():
            for request in batch if name in ("Parse", "Lemmatize") else batch[:2]:
                await send_request(channel, name, request)


async def measure_throughput(deltos_target: Target, requests: Requests, seconds: float) -> None:
    print("method | items | clients" + " | calls/s | p50 | p99 | CPU ms" * 2 + " | of bare")
    command = sys.executable, Path(__file__).with_name("bare.py")
    with start_process(command, {"OPENBLAS_NUM_THREADS": "1"}) as server:  # As in a replica.
        bare = Target(*server)
        await warm_up(bare, requests)
        for ((name, size), batch), clients in itertools.product(requests.items(), CLIENT_COUNTS):
            if METHODS[name].server_streaming:
                continue
            cells, rates = [name, size, clients], []
            for target in (deltos_target, bare):
                before = get_cpu_seconds(target.pid)
                rate, latencies = await run_closed_loop(target, name, batch, clients, seconds)
                cpu = 1000 * (get_cpu_seconds(target.pid) - before) / len(latencies)
                cells += [f"{rate:.1f}", format_percentiles(latencies), f"{cpu:.1f}"]
                rates.append(rate)
            print(*cells, f"{rates[0] / rates[1]:.0%}", sep=" | ", flush=True)


async def measure_overload(target: Target, requests: Requests, seconds: float) -> None:
    """Send requests in an open loop, at ten times the throughput of 16 clients."""
    for name, size in (("Parse", BATCH_SIZE), ("Restore", 1), ("Attribute", 1)):
        batch = requests[name, size]
        capacity, _ = await run_closed_loop(target, name, batch, 16, 5)
        _, before = await run_closed_loop(target, name, batch, 1, 3)
        memory_mb, tasks, start = [target.measure_memory_mb().total()], [], time.perf_counter()
        async with target.open_channel() as channel:
            while (now := time.perf_counter() - start) < seconds:
                while len(tasks) < 10 * capacity * now:
                    request = batch[len(tasks) % len(batch)]
                    tasks.append(asyncio.create_task(send_request(channel, name, request)))
                if now > len(memory_mb) * seconds / 4:
                    memory_mb.append((await asyncio.to_thread(target.measure_memory_mb)).total())
                await asyncio.sleep(0.002)
            memory_mb.append(target.measure_memory_mb().total())
            latencies_by_status = defaultdict(list)
            for status, elapsed_seconds in await asyncio.gather(*tasks):
                latencies_by_status[status].append(elapsed_seconds)
        elapsed_seconds = time.perf_counter() - start
        _, after = await run_closed_loop(target, name, batch, 1, 3)
        print(f"{name} of {size}: capacity {capacity:.1f}/s, offered {len(tasks) / seconds:.0f}/s")
        for status, latencies in latencies_by_status.items():
            print(f"  {status}: {len(latencies)}, p50 | p99 {format_percentiles(latencies)} ms")
        print(
            f"  answered {len(latencies_by_status['OK']) / elapsed_seconds:.1f}/s, "
            f"drained in {elapsed_seconds - seconds:.0f} s"
        )
        print(f"  MB before and at each quarter: {memory_mb}")
        print(
            f"  one client before {format_percentiles(before)}, after {format_percentiles(after)}",
            flush=True,
        )


async def run_soak_test(target: Target, requests: Requests, seconds: float) -> None:
    """Mix all RPCs with missing tokens, malformed requests, expired deadlines and reconnects."""
    rng, statuses, end = random.Random(0), Counter(), time.monotonic() + seconds
    slow_request_weights = {
        ("Restore", 1): 1,
        ("FitSenses", BATCH_SIZE): 0.2,
        ("Attribute", BATCH_SIZE): 0.5,
    }
    weights = [slow_request_weights.get(key, 30 if key[1] == 1 else 2) for key in requests]

    async def run_client() -> None:
        while time.monotonic() < end:
            async with target.open_channel() as channel:
                for key in rng.choices(list(requests), weights, k=50):
                    valid_fields = {"request": rng.choice(requests[key])}
                    invalid_fields = [{"metadata": ()}, {"request": b"\xff"}, {"timeout": 0.004}]
                    fields = valid_fields | (
                        rng.choice(invalid_fields) if rng.random() < 0.15 else {}
                    )
                    statuses[(await send_request(channel, key[0], **fields))[0]] += 1
                    await asyncio.sleep(0.1)

    clients = asyncio.gather(*(run_client() for _ in range(4)))
    for minute in itertools.count():
        sizes, processes = target.measure_memory_mb(), list_process_tree(target.pid)
        files, threads = (
            sum(getattr(p, f"num_{x}")() for p in processes) for x in ("fds", "threads")
        )
        print(f"minute {minute}: {sizes.total()} MB {dict(sorted(sizes.items()))}", end=", ")
        print(f"{len(processes)} processes, {files} files, {threads} threads", flush=True)
        if clients.done():
            break
        await asyncio.wait([clients], timeout=60)
    await clients
    print(dict(statuses))


async def run_scenarios(
    target: Target, requests: Requests, scenarios: list[str], seconds: float | None
) -> None:
    await warm_up(target, requests)
    for name in scenarios:
        run, default = SCENARIOS[name]
        await run(target, requests, seconds or default)


SCENARIOS = {
    "throughput": (measure_throughput, 5),
    "overload": (measure_overload, 20),
    "soak": (run_soak_test, 900),
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("scenarios", nargs="+", choices=SCENARIOS)
    parser.add_argument("--seconds", type=float, help="for each measurement")
    arguments = parser.parse_args()
    workload = build_workload(arguments.data)
    with (
        tempfile.NamedTemporaryFile() as log,
        start_process(
            [*SERVE, "--log", log.name, "--metrics-port", find_free_port()]
        ) as deltos_server,
    ):
        asyncio.run(
            run_scenarios(Target(*deltos_server), workload, arguments.scenarios, arguments.seconds)
        )
