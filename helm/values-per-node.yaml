# One server on each GPU node. It shares the node's memory and cards with the clients there.
perNode:
  enabled: true
gpu:
  exclusive: false
runtimeClassName: nvidia
nodeSelector:
  nvidia.com/gpu.present: 'true'
settings:
  # The rest of each card is the clients'.
  gpuMemoryLimit: 4Gi
