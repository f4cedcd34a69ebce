import { execFileSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { V1PodSpec } from '@kubernetes/client-node';
import { parseAllDocuments } from 'yaml';
import { findHelm } from '../support/cluster.js';

export const PROFILES = ['values', 'values-cpu', 'values-per-node'].map((name) => `helm/${name}.yaml`);

export const JOB_PROFILE = 'helm/values-job.yaml';

export const DIGEST = `sha256:${'5'.repeat(64)}`;

const restricted = { allowPrivilegeEscalation: false, capabilities: { drop: ['ALL'] } };

/** Every option that goes with any profile. */
export const EVERYTHING = {
  global: {
    imageRegistry: 'mirror.example.com',
    imagePullSecrets: [{ name: 'mirror' }, 'pull'],
    defaultStorageClass: 'shared',
  },
  image: { repository: 'registry.example.com:5000/ml/headrace', digest: DIGEST, pullSecrets: [{ name: 'pull' }] },
  commonLabels: { team: 'vision' },
  commonAnnotations: { owner: 'ml' },
  serviceAccount: { name: 'vision' },
  tls: { existingSecret: 'cert' },
  pipelines: { classify: readFileSync('examples/classify.json', 'utf8') },
  data: [
    { name: 'photos', mountPath: '/data/photos', subPath: 'a', volume: { persistentVolumeClaim: { claimName: 'p' } } },
  ],
  persistence: { enabled: true },
  extraVolumes: [{ name: 'extra', configMap: { name: '{{ .Release.Name }}-extra' } }],
  extraVolumeMounts: [{ name: 'extra', mountPath: '/etc/extra' }],
  initContainers: [{ name: 'warm', image: 'warm', securityContext: restricted }],
  sidecars: [{ name: 'proxy', image: 'proxy', securityContext: restricted }],
  extraObjects: [{ apiVersion: 'v1', kind: 'LimitRange', metadata: { name: '{{ .Release.Name }}-limits' } }],
  settings: { maxPixels: 2 ** 27, maxFrameBytes: '64Mi', dataRoots: ['s3://bucket'] },
  extraEnv: [
    { name: 'AWS_REGION', value: 'eu-west-1' },
    { name: 'OTEL_RESOURCE_ATTRIBUTES', value: 'team=vision' },
  ],
  extraEnvFrom: [{ secretRef: { name: 'aws' } }],
  podAnnotations: { a: 'b' },
  podLabels: { c: 'd' },
  sessionAffinity: true,
  ingress: {
    enabled: true,
    className: 'nginx',
    host: 'headrace.example.com',
    grpcHost: 'grpc.example.com',
    tlsSecret: 'outer',
  },
  gateway: {
    enabled: true,
    parentRefs: [{ name: 'public' }],
    hostnames: ['a.example.com'],
    grpcHostnames: ['b.example.com'],
  },
  service: { ipFamilyPolicy: 'PreferDualStack' },
  networkPolicy: {
    enabled: true,
    restrictEgress: true,
    apiServerCidrs: ['10.0.0.1/32'],
    extraEgress: [{ ports: [{ port: 9000 }] }],
  },
  tracing: { endpoint: 'http://collector:4317', protocol: 'grpc', sampleRatio: 0, headersSecret: 'otlp' },
  monitoring: { serviceMonitor: { enabled: true }, alerts: { enabled: true }, dashboard: { enabled: true } },
};

export interface Manifest {
  kind: string;
  metadata: { name: string };
  data?: Record<string, string>;
  spec?: unknown;
}

export interface Rules {
  groups: { rules: { alert: string; expr: string }[] }[];
}

const helmPath = await findHelm();
export const helm = (args: string[], input = '') =>
  execFileSync(helmPath, args, { input, encoding: 'utf8', stdio: 'pipe' });

export const manifestsIn = (text: string) => parseAllDocuments(text).map((document) => document.toJS() as Manifest);

export const podOf = (workload?: Manifest) => (workload?.spec as { template: { spec: V1PodSpec } }).template.spec;

/** The server's variables as the kubelet resolves them, with the data of the release's Secret. */
export function environmentOf(pod: V1PodSpec, secret: Record<string, string> = {}): Record<string, string> {
  const entries = pod.containers[0]?.env?.map(({ name, value = '', valueFrom }): [string, string] => [
    name,
    valueFrom?.secretKeyRef ? atob(secret[valueFrom.secretKeyRef.key] ?? '') : value,
  ]);
  return Object.fromEntries(entries ?? []);
}

/** Writes the pod's volume of tokens into `folder`, and gives the variables that then name its files. */
export function mountTokens(pod: V1PodSpec, secret: Record<string, string> = {}, folder: string) {
  const isTokens = ({ name }: { name: string }) => name === 'tokens';
  for (const { key, path } of pod.volumes?.find(isTokens)?.secret?.items ?? []) {
    writeFileSync(join(folder, path), atob(secret[key] ?? ''));
  }
  const mounted = pod.containers[0]?.volumeMounts?.find(isTokens)?.mountPath ?? '';
  const files = Object.entries(environmentOf(pod)).filter(([name]) => name.endsWith('_TOKENS_FILE'));
  return Object.fromEntries(files.map(([name, path]) => [name, path.replace(mounted, folder)]));
}

/** The release `web` in the namespace `ml`. */
export function render(values: object = {}, profile = 'helm/values.yaml') {
  const text = helm(['template', 'web', 'helm', '-n', 'ml', '-f', profile, '-f', '-'], JSON.stringify(values));
  const all = manifestsIn(text);
  const find = (kind: string, name = 'web-headrace') =>
    all.find((each) => each.kind === kind && each.metadata.name === name);
  const pod = podOf(find('Deployment') ?? find('DaemonSet') ?? all.find(({ kind }) => kind === 'Job'));
  const secrets = find('Secret')?.data;
  return { all, find, pod, env: environmentOf(pod, secrets), secret: (key: string) => atob(secrets?.[key] ?? '') };
}

export function dashboardQueries({ find }: ReturnType<typeof render>): string[] {
  const [json = ''] = Object.values(find('ConfigMap', 'web-headrace-dashboard')?.data ?? {});
  const { panels } = JSON.parse(json) as { panels: { targets: { expr: string }[] }[] };
  return panels.flatMap(({ targets }) => targets.map(({ expr }) => expr));
}
