import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { parseAllDocuments } from 'yaml';
import { findHelm } from '../support/cluster.js';

export const PROFILES = ['values', 'values-cpu', 'values-per-node'].map((name) => `helm/${name}.yaml`);

/** Every option that goes with any profile. */
export const EVERYTHING = {
  image: { pullSecrets: ['pull'] },
  tls: { existingSecret: 'cert' },
  pipelines: { classify: readFileSync('examples/classify.json', 'utf8') },
  data: [
    { name: 'photos', mountPath: '/data/photos', subPath: 'a', volume: { persistentVolumeClaim: { claimName: 'p' } } },
  ],
  stateVolume: { emptyDir: { sizeLimit: '1Gi' } },
  settings: { maxPixels: 2 ** 27, maxFrameBytes: '64Mi', dataRoots: ['s3://bucket'] },
  extraEnv: [{ name: 'AWS_REGION', value: 'eu-west-1' }],
  extraEnvFrom: [{ secretRef: { name: 'aws' } }],
  podAnnotations: { a: 'b' },
  podLabels: { c: 'd' },
  sessionAffinity: true,
  ingress: { enabled: true, className: 'nginx', host: 'headrace.example.com', tlsSecret: 'outer' },
  monitoring: { serviceMonitor: { enabled: true }, alerts: { enabled: true }, dashboard: { enabled: true } },
};

export interface Manifest {
  kind: string;
  metadata: { name: string };
  data?: Record<string, string>;
  spec?: unknown;
}

interface Variable {
  name: string;
  value?: string;
  valueFrom?: { secretKeyRef: { name: string; key: string } };
}

export interface Rules {
  groups: { rules: { alert: string; expr: string }[] }[];
}

const helmPath = await findHelm();
export const helm = (args: string[], input = '') =>
  execFileSync(helmPath, args, { input, encoding: 'utf8', stdio: 'pipe' });

/** The release `web` in the namespace `ml`. */
export function render(values: object = {}, profile = 'helm/values.yaml') {
  const text = helm(['template', 'web', 'helm', '-n', 'ml', '-f', profile, '-f', '-'], JSON.stringify(values));
  const all = parseAllDocuments(text).map((document) => document.toJS() as Manifest);
  const find = (kind: string, name = 'web-headrace') =>
    all.find((each) => each.kind === kind && each.metadata.name === name);
  const workload = find('Deployment') ?? find('DaemonSet');
  const pod = (workload?.spec as { template: { spec: { containers: [{ env: Variable[] }] } } }).template.spec;
  const secret = (key: string, name?: string) => atob(find('Secret', name)?.data?.[key] ?? '');

  // As the kubelet resolves it.
  const env: Record<string, string> = {};
  for (const { name, value = '', valueFrom } of pod.containers[0].env) {
    env[name] = valueFrom
      ? secret(valueFrom.secretKeyRef.key, valueFrom.secretKeyRef.name)
      : value.replace(/\$\((\w+)\)/g, (whole, earlier: string) => env[earlier] ?? whole);
  }
  return { find, pod, env, secret };
}

export function dashboardQueries({ find }: ReturnType<typeof render>): string[] {
  const [json = ''] = Object.values(find('ConfigMap', 'web-headrace-dashboard')?.data ?? {});
  const { panels } = JSON.parse(json) as { panels: { targets: { expr: string }[] }[] };
  return panels.flatMap(({ targets }) => targets.map(({ expr }) => expr));
}
