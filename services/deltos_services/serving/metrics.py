"""Prometheus metrics. Ray exports them with the prefix `ray_`."""

from ray.util.metrics import Counter, Gauge, Histogram

_LATENCY_BUCKETS_SECONDS = [0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 120, 600]


class RequestMetrics:
    def __init__(self) -> None:
        self.requests = Counter(
            "deltos_requests", "Completed requests.", ("task", "method", "status")
        )
        self.latency_seconds = Histogram(
            "deltos_request_seconds",
            "Latency of successful requests.",
            _LATENCY_BUCKETS_SECONDS,
            ("task", "method"),
        )
        self.in_flight = Gauge("deltos_in_flight", "Queued and running requests.", ("task",))
        self.serving = Gauge("deltos_serving", "1 if the service is available.", ("task",))


class ReplicaMetrics:
    def __init__(self, task: str) -> None:
        self._tags = {"task": task}
        self._tokens = Counter("deltos_tokens", "Tokens or words processed.", ("task",))
        self._batch_sizes = Histogram(
            "deltos_batch_size",
            "Sentences, forms, texts or snippets per engine call.",
            [4**power for power in range(9)],
            ("task",),
        )
        self._models = Gauge("deltos_model", "A loaded model.", ("task", "model", "model_version"))

    def record_batch(self, size: int, tokens: int) -> None:
        self._batch_sizes.observe(size, self._tags)
        if tokens:
            self._tokens.inc(tokens, self._tags)

    def record_model(self, name: str, version: str) -> None:
        self._models.set(1, self._tags | {"model": name, "model_version": version})
