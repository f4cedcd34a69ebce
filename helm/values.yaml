# Replicas on GPU nodes. The other profiles are in the files beside this one; see docs/kubernetes.md.

# Shared with a parent chart: imageRegistry, imagePullSecrets, defaultStorageClass and
# compatibility.openshift.adaptSecurityContext.
global: {}

# By default the chart's name, or its alias in a parent chart.
nameOverride: ''
fullnameOverride: ''
# On every object and pod.
commonLabels: {}
commonAnnotations: {}

# No image is published. Build the Dockerfile, push it, and name it here.
image:
  registry: ''
  repository: headrace
  # By default the chart's appVersion, with -gpu or -cpu.
  tag: ''
  # Such as sha256:…, which takes the tag's place.
  digest: ''
  pullPolicy: IfNotPresent
  pullSecrets: []

# false leaves out the servers and all that belongs to them, for a release that has only the Job.
servers:
  enabled: true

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
  # With the key api-tokens, optionally admin-tokens and run-tokens, and for the ServiceMonitor metrics-token.
  # By default the chart makes a Secret with random tokens.
  existingSecret: ''
  # The optional keys that it has. Those that are listed rotate without a restart, like api-tokens.
  existingKeys: []

tls:
  # A Secret of type kubernetes.io/tls, for the pods to serve HTTPS themselves.
  existingSecret: ''

# A name to a spec, as YAML or as JSON text: --set-file pipelines.classify=examples/classify.json
pipelines: {}

# Volumes that readers may read, such as
#   - { name: photos, mountPath: /data/photos, volume: { persistentVolumeClaim: { claimName: photos } } }
data: []

# An Indexed Job that runs `headrace run` over a dataset once. Its pods need no server. They take the image, GPU,
# resources, nodes, data, settings, environment and service account from the other values.
job:
  enabled: false
  # One of `pipelines`, the path of a spec file in a volume, or hf://ORG/MODEL.
  pipeline: ''
  # Folders and files under `data`. None for a pipeline with readers.
  inputs: []
  # s3://BUCKET/PREFIX, or a folder in outputVolume.
  output: ''
  # A volume that all pods can write, such as { persistentVolumeClaim: { claimName: results } }
  outputVolume: {}
  # tar, parquet or safetensors
  format: tar
  shardSize: 1000
  # Such as [--parameter, side=512]
  extraArgs: []
  # The pods that divide the work, and how many of them run at once. 0 is all.
  workers: 4
  parallelism: 0
  # For each worker. Preemption and drains do not count.
  retries: 6
  # false fails the Job if a sample was bad, once the other samples are written.
  allowFailures: true
  # 0 is no limit.
  activeDeadlineSeconds: 0
  suspend: false
  # Raise it to go on with a Job that has failed.
  attempt: 1
  # On the Job, such as kueue.x-k8s.io/queue-name.
  labels: {}
  # Where shards wait for their upload to S3. By default an emptyDir.
  scratchVolume: {}
  # A template. A sidecar goes here too, with restartPolicy: Always.
  initContainers: []

# A claim that all pods share, for dataset indexes and uploaded lists. Without it each new pod builds its indexes again.
persistence:
  enabled: false
  existingClaim: ''
  # By default the cluster's. '-' is no class, for a volume that was made by hand.
  storageClass: ''
  # The others serve only a single replica.
  accessMode: ReadWriteMany
  size: 8Gi
  annotations: {}

# Any other volume for the same files, such as a hostPath with perNode. By default an emptyDir.
stateVolume: {}

# The server's other settings, by their flags in camel case: { logLevel: debug, maxFrameBytes: 64Mi }
settings: {}
extraEnv: []
extraEnvFrom: []

# These five are templates, so they may hold '{{ .Release.Name }}'.
extraVolumes: []
extraVolumeMounts: []
initContainers: []
sidecars: []
extraObjects: []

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
  # With IPv6 or a dual stack, the pods listen on both families. An IPv6-only cluster needs ipFamilies: [IPv6].
  ipFamilyPolicy: ''
  ipFamilies: []
  annotations: {}

# Keeps each client address on one replica, in the Service and the ingress. Fed queues and the default stream need it.
sessionAffinity: false

ingress:
  enabled: false
  className: ''
  host: ''
  # Another host, for gRPC.
  grpcHost: ''
  tlsSecret: ''
  # How long a WebSocket may be silent.
  idleSeconds: 3600
  annotations: {}

# Routes of the Gateway API.
gateway:
  enabled: false
  # Such as [{ name: public, namespace: gateways }]
  parentRefs: []
  hostnames: []
  # Other names, for a GRPCRoute.
  grpcHostnames: []
  # 0s is no limit, which streams need. '' leaves it to the gateway.
  requestTimeout: 0s
  annotations: {}

networkPolicy:
  enabled: false
  # Who may call, by default the namespace's pods. Add the ingress controller or gateway, and Prometheus.
  from:
    - podSelector: {}
  extraIngress: []
  # true lets the pods reach only DNS, the API server and extraEgress.
  restrictEgress: false
  # The addresses of the API server's endpoints, such as [10.0.0.1/32]
  apiServerCidrs: []
  extraEgress: []

disruptionBudget:
  enabled: true
  maxUnavailable: 1

autoscaling:
  enabled: false
  minReplicas: 2
  maxReplicas: 8
  # Calls in the engine, on average over the pods. It needs KEDA or an adapter for custom metrics, and 0 turns it off.
  queueDepth: 8
  # The server's use of its CPU request. 0 turns it off.
  cpuPercent: 0
  # Removing a pod ends its streams.
  scaleDownSeconds: 600
  # A ScaledObject in place of the HorizontalPodAutoscaler.
  keda:
    enabled: false
    # For queueDepth, such as http://prometheus-operated.monitoring:9090
    prometheusAddress: ''
    authenticationRef: {}
    extraTriggers: []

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
    # Of a pipeline's calls, for any one cause.
    failurePercent: 5
    # For the 99th percentile of a pipeline's calls. It is exact at a bound of the histogram, such as 0.25, 1 or 2.5.
    latencySeconds: 2.5
  dashboard:
    enabled: false
    labels: { grafana_dashboard: '1' }

# OpenTelemetry traces. Other OTEL_ variables go in extraEnv.
tracing:
  # An OTLP receiver, such as http://collector.monitoring:4318. Without one, tracing is off.
  endpoint: ''
  # http/protobuf, http/json or grpc
  protocol: http/protobuf
  # The share of calls that are traced, where the caller sends no traceparent.
  sampleRatio: 0.01
  # A Secret whose key `headers` has the receiver's headers, such as authorization=Bearer%20TOKEN
  headersSecret: ''

serviceAccount:
  # false uses an existing account, which `name` must give.
  create: true
  name: ''
  annotations: {}

rbac:
  # false leaves it to you to let the account read and write the namespace's ConfigMaps.
  create: true

# The pod of `helm test`.
tests:
  enabled: true

podAnnotations: {}
podLabels: {}
podSecurityContext:
  runAsNonRoot: true
  runAsUser: 10001
  runAsGroup: 10001
  # Lets the server write to a new volume.
  fsGroup: 10001
  fsGroupChangePolicy: OnRootMismatch
  seccompProfile: { type: RuntimeDefault }
securityContext:
  readOnlyRootFilesystem: true
  allowPrivilegeEscalation: false
  capabilities: { drop: [ALL] }
