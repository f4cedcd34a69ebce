# The chart fills in RELEASE, the matchers of its series; MEMORY_LIMIT, the pod's in bytes; and its two thresholds.
groups:
  - name: headrace
    rules:
      - alert: HeadraceDown
        expr: absent(up{RELEASE} == 1)
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: No replica answers. Read the pods' events and logs.

      - alert: HeadraceRestarting
        expr: changes(process_start_time_seconds{RELEASE}[30m]) > 2
        labels: { severity: warning }
        annotations:
          summary: '{{ $labels.pod }} keeps restarting. Read its previous log.'

      - alert: HeadraceLeaking
        expr: headrace_leaking{RELEASE} == 1
        for: 30m
        labels: { severity: warning }
        annotations:
          summary: '{{ $labels.pod }} leaks memory. GET /v1/admin/leaks says where.'

      - alert: HeadraceLeakTrend
        expr: >-
          max by (namespace, job, pod) (headrace_growth_bytes_per_iteration{RELEASE, trend!~"pool:device.*"})
          * sum by (namespace, job, pod) (rate(headrace_calls_total{RELEASE}[15m])) * 6 * 3600
          + max by (namespace, job, pod) (process_resident_memory_bytes{RELEASE}) > MEMORY_LIMIT
          and on (pod) headrace_leaking{RELEASE} == 1
        for: 15m
        labels: { severity: critical }
        annotations:
          summary: '{{ $labels.pod }} will reach its memory limit within six hours. Save GET /v1/admin/leaks, then restart it.'

      # The host and pinned pools share one budget, and neither has a GPU.
      - alert: HeadracePoolNearBudget
        expr: >-
          sum by (namespace, job, pod, gpu) (headrace_pool_live_bytes{RELEASE})
          / max by (namespace, job, pod, gpu) (headrace_pool_limit_bytes{RELEASE} > 0) > 0.9
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: '{{ $labels.pod }} uses {{ $value | humanizePercentage }} of a budget. GET /v1/admin/memory lists the owners.'

      - alert: HeadraceRefusingCalls
        expr: >-
          sum by (namespace, job) (rate(headrace_http_request_duration_seconds_count{RELEASE, route=~"/v[12]/.*", status=~"429|503"}[5m]))
          / sum by (namespace, job) (rate(headrace_http_request_duration_seconds_count{RELEASE, route=~"/v[12]/.*"}[5m])) > 0.05
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: '{{ $value | humanizePercentage }} of calls are refused. Add replicas or memory.'

      # A call is cancelled when its client leaves.
      - alert: HeadracePipelineFailing
        expr: >-
          sum by (namespace, job, pipeline, cause) (rate(headrace_call_failures_total{RELEASE, cause!="cancelled"}[5m]))
          / ignoring (cause) group_left sum by (namespace, job, pipeline) (rate(headrace_call_duration_seconds_count{RELEASE}[5m]))
          > FAILURE_PERCENT / 100
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: '{{ $value | humanizePercentage }} of the calls of {{ $labels.pipeline }} fail with {{ $labels.cause }}.'

      # Readers make their batches ahead of need, so nobody may be waiting for a slow one.
      - alert: HeadracePipelineSlow
        expr: >-
          histogram_quantile(0.99, sum by (namespace, job, pipeline, le) (rate(headrace_call_duration_seconds_bucket{RELEASE, transport!="reader"}[5m])))
          > LATENCY_SECONDS
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: 'One in a hundred calls of {{ $labels.pipeline }} takes over {{ $value | humanizeDuration }}. Its /stats names the bottleneck.'

      # A series of failures begins at its first, which a rate alone would miss.
      - alert: HeadraceInternalErrors
        expr: >-
          sum by (namespace, job, pod) (
          rate(headrace_http_request_duration_seconds_count{RELEASE, status="500"}[10m]) > 0
          or rate(headrace_call_failures_total{RELEASE, cause="internal"}[10m]) > 0
          or (headrace_call_failures_total{RELEASE, cause="internal"} unless headrace_call_failures_total{RELEASE} offset 10m)
          )
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: '{{ $labels.pod }} has internal errors. Its log has each cause.'

      - alert: HeadraceSlowStep
        expr: headrace_longest_step_seconds{RELEASE} > 150
        labels: { severity: warning }
        annotations:
          summary: 'A step on {{ $labels.pod }} has run for {{ $value | humanizeDuration }}. Liveness fails at HEADRACE_STUCK_SECONDS.'

      - alert: HeadracePipelineNotLoaded
        expr: max by (namespace, job) (headrace_unloaded_pipelines{RELEASE}) > 0
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: A stored spec does not load. GET /v1/pipelines gives the reason.
