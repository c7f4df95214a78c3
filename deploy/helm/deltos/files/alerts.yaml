# docs/operations.md has the remedy for each. The chart replaces the placeholder with its selector.
groups:
  - name: deltos
    rules:
      - alert: DeltosAbsent
        expr: absent(ray_deltos_serving{RELEASE})
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: No Deltos pod reports metrics.
      - alert: DeltosServiceDown
        expr: max by (task) (ray_deltos_serving{RELEASE}) == 0
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: The {{ $labels.task }} has no replica, and is not scaled to zero.
      # A counter first appears with a nonzero value, which increase() misses.
      - alert: DeltosFaults
        expr: |
          count by (task) (
            increase(ray_deltos_requests_total{RELEASE, status="INTERNAL"}[15m]) > 0
            or ray_deltos_requests_total{RELEASE, status="INTERNAL"}
              unless ray_deltos_requests_total{RELEASE, status="INTERNAL"} offset 15m
          )
        labels: {severity: warning}
        annotations:
          summary: The {{ $labels.task }} had an internal error.
      - alert: DeltosRefusing
        expr: |
          sum by (task) (rate(ray_deltos_requests_total{RELEASE, status=~"RESOURCE_EXHAUSTED|UNAVAILABLE"}[5m]))
            / sum by (task) (rate(ray_deltos_requests_total{RELEASE}[5m])) > 0.05
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: The {{ $labels.task }} rejects more than 5% of its requests.
      - alert: DeltosQueueing
        expr: sum by (application) (ray_serve_deployment_queued_queries{RELEASE}) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Requests have been queued for the {{ $labels.application }} for 15 minutes.
      - alert: DeltosSlow
        expr: |
          histogram_quantile(0.95, sum by (task, le) (
            rate(ray_deltos_request_seconds_bucket{RELEASE, method=~"Parse|Lemmatize|Attribute|Disambiguate"}[5m])
          )) > 10
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: The p95 latency of the {{ $labels.task }} is over 10 seconds.
      - alert: DeltosWrongTokens
        expr: sum(rate(ray_deltos_requests_total{RELEASE, status="UNAUTHENTICATED"}[5m])) > 1
        for: 15m
        labels: {severity: info}
        annotations:
          summary: Over one request per second is unauthenticated.
