# A Job on GPU nodes, and no servers. Add job.pipeline, job.output and the data; see docs/kubernetes.md.
servers:
  enabled: false
job:
  enabled: true
