# Replicas on GPU nodes. values-cpu.yaml and values-per-node.yaml are the other profiles; see docs/deployment.md.

fullnameOverride: ''

image:
  repository: headrace
  # By default the chart's appVersion, with -gpu or -cpu.
  tag: ''
  pullPolicy: IfNotPresent
  pullSecrets: []

replicaCount: 2
# A pod may go before its successor is ready, so that an upgrade needs no spare GPU.
rollingUpdate: { maxSurge: 1, maxUnavailable: 1 }

# One server on each node, for clients that share its memory.
perNode:
  enabled: false
  # For CUDA IPC. The clients' pods need it too.
  hostPID: false

gpu:
  enabled: true
  count: 1
  resourceName: nvidia.com/gpu
  # false claims no card and sees all of the node's; count must then say how many that is.
  exclusive: true
  # Host memory that is left to the CUDA runtime, for each card.
  hostOverhead: 1Gi

# The pools' budget follows from the memory limit, and the threads from the CPU limit or else the request.
resources:
  limits: { cpu: 8, memory: 16Gi }

runtimeClassName: ''
priorityClassName: ''
nodeSelector: {}
tolerations:
  - { key: nvidia.com/gpu, operator: Exists, effect: NoSchedule }
affinity: {}
# By default replicas prefer different nodes.
topologySpreadConstraints: []

auth:
  # false lets anyone who reaches the pods use them.
  enabled: true
  # With the key api-tokens, optionally admin-tokens, and for the ServiceMonitor metrics-token.
  # By default the chart makes a Secret with random tokens.
  existingSecret: ''

tls:
  # A Secret of type kubernetes.io/tls, for the pods to serve HTTPS themselves.
  existingSecret: ''

# A name to a spec, as YAML or as JSON text: --set-file pipelines.classify=examples/classify.json
pipelines: {}

# Volumes that readers may read, such as
#   - { name: photos, mountPath: /data/photos, volume: { persistentVolumeClaim: { claimName: photos } } }
data: []

# Holds dataset indexes, which a new pod otherwise builds again. By default an emptyDir.
stateVolume: {}

# The server's other settings, by their flags in camel case: { logLevel: debug, maxFrameBytes: 64Mi }
settings: {}
extraEnv: []
extraEnvFrom: []

probes:
  startup: { periodSeconds: 2, timeoutSeconds: 2, failureThreshold: 150 }
  liveness: { periodSeconds: 10, timeoutSeconds: 5, failureThreshold: 3 }
  readiness: { periodSeconds: 5, timeoutSeconds: 3, failureThreshold: 2 }

shutdown:
  # A stopping pod takes calls for this long, while load balancers learn of it.
  delaySeconds: 5
  graceSeconds: 30

service:
  type: ClusterIP
  port: 8000
  grpcPort: 8001
  annotations: {}

# Keeps each client address on one replica, in the Service and the ingress. Fed queues and the default stream need it.
sessionAffinity: false

ingress:
  enabled: false
  className: ''
  host: ''
  tlsSecret: ''
  # How long a WebSocket may be silent.
  idleSeconds: 3600
  annotations: {}

disruptionBudget:
  enabled: true
  maxUnavailable: 1

# Needs an adapter that serves headrace_queue_depth in the custom metrics API.
autoscaling:
  enabled: false
  minReplicas: 2
  maxReplicas: 8
  # Calls in the engine, on average over the pods.
  queueDepth: 8
  # Removing a pod ends its streams.
  scaleDownSeconds: 600

monitoring:
  # For the selectors of the Prometheus Operator.
  labels: {}
  serviceMonitor:
    enabled: false
    interval: 15s
    # With tls.existingSecret. By default the Secret's ca.crt, and the name <service>.<namespace>.svc.
    tlsConfig: {}
  alerts:
    enabled: false
  dashboard:
    enabled: false
    labels: { grafana_dashboard: '1' }

serviceAccount:
  annotations: {}

podAnnotations: {}
podLabels: {}
podSecurityContext:
  runAsNonRoot: true
  runAsUser: 10001
  runAsGroup: 10001
  seccompProfile: { type: RuntimeDefault }
securityContext:
  readOnlyRootFilesystem: true
  allowPrivilegeEscalation: false
  capabilities: { drop: [ALL] }
