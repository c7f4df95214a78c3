"""One Ray Serve application for each service, used by both the chart and `deltos serve`."""

from ray import serve

from deltos_services.serving.replica import Replica
from deltos_services.serving.settings import ServiceSettings

_HEALTH_CHECK_INTERVAL_SECONDS = 3  # A dead replica is replaced only after a health check fails.
_DRAIN_TIMEOUT_SECONDS = 300
_MAX_SURGE_PERCENT = 25  # Rounded up: a replica is replaced only once its successor is ready.


def build_application(settings: ServiceSettings) -> serve.Application:
    settings.verify_models()  # Report a bad model before any replica is replaced.
    replicas = settings.replicas
    autoscaling_config = {
        "min_replicas": replicas.min,
        "max_replicas": replicas.max,
        "target_ongoing_requests": replicas.target,
        "upscale_delay_s": replicas.up_seconds,
        "downscale_delay_s": replicas.down_seconds,
        "look_back_period_s": max(replicas.up_seconds, 5),
    }
    is_fixed = replicas.min == replicas.max
    deployment = serve.deployment(
        name=settings.task,
        num_replicas=replicas.min if is_fixed else None,
        autoscaling_config=None if is_fixed else autoscaling_config,
        max_ongoing_requests=settings.concurrency,
        max_queued_requests=settings.queue,
        max_surge_percent=_MAX_SURGE_PERCENT,
        health_check_period_s=_HEALTH_CHECK_INTERVAL_SECONDS,
        graceful_shutdown_timeout_s=_DRAIN_TIMEOUT_SECONDS,
        # GPU pods offer Ray no CPUs, so that a CPU replica never keeps one of them running.
        ray_actor_options={
            "num_cpus": 0 if settings.gpu else settings.cpu,
            "num_gpus": settings.gpu,
        },
        logging_config={"encoding": "JSON", "enable_access_log": False, "log_level": "WARNING"},
    )
    return deployment(Replica).bind(settings)
