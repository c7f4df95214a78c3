# A Grafana dashboard. The chart converts it to JSON.
uid: deltos
title: Deltos
schemaVersion: 39
refresh: 30s
time: {from: now-6h, to: now}
templating:
  list:
    - {name: source, type: datasource, query: prometheus}
    - name: namespace
      type: query
      datasource: &source {type: prometheus, uid: $source}
      query: label_values(ray_deltos_serving, namespace)
      refresh: 2
    - name: job
      type: query
      datasource: *source
      query: label_values(ray_deltos_serving{namespace="$namespace"}, job)
      refresh: 2
panels:
  - title: Requests per second, by status
    type: timeseries
    datasource: *source
    gridPos: {x: 0, "y": 0, w: 12, h: 8}
    fieldConfig: {defaults: {unit: reqps}}
    targets:
      - legendFormat: "{{task}} {{status}}"
        expr: >-
          sum by (task, status) (rate(ray_deltos_requests_total{namespace="$namespace", job="$job"}[$__rate_interval]))
  - title: Tokens per second
    type: timeseries
    datasource: *source
    gridPos: {x: 12, "y": 0, w: 12, h: 8}
    fieldConfig: {defaults: {unit: short}}
    targets:
      - legendFormat: "{{task}}"
        expr: >-
          sum by (task) (rate(ray_deltos_tokens_total{namespace="$namespace", job="$job"}[$__rate_interval]))
  - title: Latency, p50
    type: timeseries
    datasource: *source
    gridPos: {x: 0, "y": 8, w: 12, h: 8}
    fieldConfig: {defaults: {unit: s}}
    targets:
      - legendFormat: "{{method}}"
        expr: >-
          histogram_quantile(0.5, sum by (method, le) (rate(ray_deltos_request_seconds_bucket{namespace="$namespace", job="$job"}[$__rate_interval])))
  - title: Latency, p99
    type: timeseries
    datasource: *source
    gridPos: {x: 12, "y": 8, w: 12, h: 8}
    fieldConfig: {defaults: {unit: s}}
    targets:
      - legendFormat: "{{method}}"
        expr: >-
          histogram_quantile(0.99, sum by (method, le) (rate(ray_deltos_request_seconds_bucket{namespace="$namespace", job="$job"}[$__rate_interval])))
  - title: Queued requests
    type: timeseries
    datasource: *source
    gridPos: {x: 0, "y": 16, w: 12, h: 8}
    fieldConfig: {defaults: {unit: short}}
    targets:
      - legendFormat: "{{application}}"
        expr: >-
          sum by (application) (ray_serve_deployment_queued_queries{namespace="$namespace", job="$job"})
  - title: Requests in flight
    type: timeseries
    datasource: *source
    gridPos: {x: 12, "y": 16, w: 12, h: 8}
    fieldConfig: {defaults: {unit: short}}
    targets:
      - legendFormat: "{{task}}"
        expr: >-
          sum by (task) (ray_deltos_in_flight{namespace="$namespace", job="$job"})
  - title: Mean batch size
    type: timeseries
    datasource: *source
    gridPos: {x: 0, "y": 24, w: 12, h: 8}
    fieldConfig: {defaults: {unit: short}}
    targets:
      - legendFormat: "{{task}}"
        expr: >-
          sum by (task) (rate(ray_deltos_batch_size_sum{namespace="$namespace", job="$job"}[$__rate_interval]))
          / sum by (task) (rate(ray_deltos_batch_size_count{namespace="$namespace", job="$job"}[$__rate_interval]))
  - title: Replicas, by model and version
    type: timeseries
    datasource: *source
    gridPos: {x: 12, "y": 24, w: 12, h: 8}
    fieldConfig: {defaults: {unit: short}}
    targets:
      - legendFormat: "{{task}} {{model}} {{model_version}}"
        expr: >-
          sum by (task, model, model_version) (ray_deltos_model{namespace="$namespace", job="$job"})
  - title: Serving
    type: timeseries
    datasource: *source
    gridPos: {x: 0, "y": 32, w: 12, h: 8}
    fieldConfig: {defaults: {unit: bool}}
    targets:
      - legendFormat: "{{task}}"
        expr: >-
          max by (task) (ray_deltos_serving{namespace="$namespace", job="$job"})
  - title: Memory
    type: timeseries
    datasource: *source
    gridPos: {x: 12, "y": 32, w: 12, h: 8}
    fieldConfig: {defaults: {unit: bytes}}
    targets:
      - legendFormat: "{{pod}}"
        expr: >-
          sum by (pod) (ray_node_mem_used{namespace="$namespace", job="$job"})
