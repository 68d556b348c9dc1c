"""Prometheus metrics. A label is a name in our code or a status, never a part of a request."""

from fastapi import Request
from prometheus_client import Counter, Gauge, Histogram, disable_created_metrics

disable_created_metrics()
REQUESTS = Counter("stagewise_requests", "Requests answered.", ["handler", "status"])
SECONDS = Histogram(
    "stagewise_request_seconds",
    "Time until the answer begins.",
    ["handler"],
    buckets=(0.03, 0.1, 0.3, 0.7, 1.5, 3, 10, 30, 120),
)
MODEL_READY = Gauge("stagewise_model_ready", "1 if the default task's active policy can answer.")
DISK_FREE = Gauge("stagewise_disk_free_bytes", "Room left on the data folder's disk.")


def observe(request: Request, status: int, seconds: float) -> None:
    handler = getattr(request.scope.get("route"), "name", None) or "other"
    if handler == "act" and status != 404:  # so the action is one of ours
        handler = request.path_params["action"]
    REQUESTS.labels(handler, status).inc()
    SECONDS.labels(handler).observe(seconds)
