# Replicas on nodes without a GPU.
gpu:
  enabled: false
tolerations: []
rollingUpdate: { maxSurge: 1, maxUnavailable: 0 }
resources:
  limits: { cpu: 4, memory: 4Gi }
