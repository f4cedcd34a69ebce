# The dashboard, three panels a row. A query's key is its legend, and the chart fills in RELEASE.
- title: Calls
  unit: reqps
  queries:
    '{{pipeline}} {{transport}}': sum by (pipeline, transport) (rate(headrace_call_duration_seconds_count{RELEASE}[$__rate_interval]))
- title: Latency of calls
  unit: s
  queries:
    '{{pipeline}} {{transport}} median': histogram_quantile(0.5, sum by (pipeline, transport, le) (rate(headrace_call_duration_seconds_bucket{RELEASE}[$__rate_interval])))
    '{{pipeline}} {{transport}} 99th percentile': histogram_quantile(0.99, sum by (pipeline, transport, le) (rate(headrace_call_duration_seconds_bucket{RELEASE}[$__rate_interval])))
- title: Failed calls, by cause
  unit: percentunit
  queries:
    '{{pipeline}} {{cause}}': >-
      sum by (pipeline, cause) (rate(headrace_call_failures_total{RELEASE}[$__rate_interval]))
      / ignoring (cause) group_left sum by (pipeline) (rate(headrace_call_duration_seconds_count{RELEASE}[$__rate_interval]))

- title: Samples
  unit: ops
  queries:
    '{{pipeline}}': sum by (pipeline) (rate(headrace_samples_total{RELEASE}[$__rate_interval]))
    '{{pipeline}} failed': sum by (pipeline) (rate(headrace_failed_samples_total{RELEASE}[$__rate_interval]))
- title: HTTP answers
  unit: reqps
  queries:
    '{{status}}': sum by (status) (rate(headrace_http_request_duration_seconds_count{RELEASE, route=~"/v[12]/.*"}[$__rate_interval]))
- title: HTTP latency, 99th percentile
  unit: s
  queries:
    '{{route}}': histogram_quantile(0.99, sum by (route, le) (rate(headrace_http_request_duration_seconds_bucket{RELEASE, route=~"/v[12]/.*"}[$__rate_interval])))

- title: Queue depth and streams
  unit: short
  queries:
    '{{pod}} calls': headrace_queue_depth{RELEASE}
    '{{pod}} streams': sum by (pod) (headrace_streams{RELEASE})
- title: Seconds a second, by operator
  unit: short
  queries:
    '{{op}} on {{device}}': sum by (op, device) (rate(headrace_stage_seconds_total{RELEASE}[$__rate_interval]))
- title: Who waits, in seconds a second
  unit: short
  queries:
    '{{pipeline}} consumers': sum by (pipeline) (rate(headrace_consumer_wait_seconds_total{RELEASE}[$__rate_interval]))
    '{{pipeline}} readers': sum by (pipeline) (rate(headrace_producer_blocked_seconds_total{RELEASE}[$__rate_interval]))

- title: Pools
  unit: bytes
  queries:
    '{{pod}} {{kind}} {{gpu}} live': headrace_pool_live_bytes{RELEASE}
    '{{pod}} {{kind}} {{gpu}} cached': headrace_pool_cached_bytes{RELEASE}
    '{{pod}} {{kind}} {{gpu}} budget': headrace_pool_limit_bytes{RELEASE}
- title: Process memory
  unit: bytes
  queries:
    '{{pod}} resident': process_resident_memory_bytes{RELEASE}
    '{{pod}} native heap': headrace_native_heap_bytes{RELEASE}
    '{{pod}} JavaScript heap': headrace_js_heap_bytes{RELEASE}
    '{{pod}} orphans': headrace_orphan_bytes{RELEASE}
- title: Growth an iteration
  unit: bytes
  queries:
    '{{pod}} {{trend}}': headrace_growth_bytes_per_iteration{RELEASE}

- title: CPU cores
  unit: short
  queries:
    '{{pod}}': rate(process_cpu_seconds_total{RELEASE}[$__rate_interval])
- title: GPU use
  unit: percentunit
  queries:
    '{{pod}} {{gpu}} compute': headrace_gpu_compute_utilization{RELEASE}
    '{{pod}} {{gpu}} decoders': headrace_gpu_decoders_utilization{RELEASE}
- title: Reads
  unit: Bps
  queries:
    '{{pipeline}} storage': sum by (pipeline) (rate(headrace_reader_storage_bytes_total{RELEASE}[$__rate_interval]))
    '{{pipeline}} remote': sum by (pipeline) (rate(headrace_reader_remote_bytes_total{RELEASE}[$__rate_interval]))
