# A Job on GPU nodes, and no servers. Add job.pipeline, job.output and the data; see docs/offline.md.
servers:
  enabled: false
job:
  enabled: true
