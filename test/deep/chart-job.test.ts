// The cluster has a Job controller but no nodes, so this test is the kubelet: it runs each pod's command, and reports.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { GetObjectCommand, ListObjectsV2Command } from '@aws-sdk/client-s3';
import type { V1ConfigMap, V1Job, V1Pod, V1Secret } from '@kubernetes/client-node';
import t, { type Test } from 'tap';
import { parse } from 'yaml';
import { EVERYTHING, JOB_PROFILE } from '../deploy/chart.js';
import { variables, stage } from '../deploy/dockerfile.js';
import { startCluster } from '../support/cluster.js';
import { png } from '../support/inputs.js';
import { startS3Server } from '../support/s3-server.js';
import { until } from '../support/service.js';

const { helm, request, startJobController } = await startCluster(t);
startJobController();

async function startRelease(t: Test, namespace: string, values: object) {
  const labels = { 'pod-security.kubernetes.io/enforce': 'restricted' };
  await request('POST', '/api/v1/namespaces', { metadata: { name: namespace, labels } });
  const root = t.testdir({ 'values.json': JSON.stringify(values) });
  const core = `/api/v1/namespaces/${namespace}`;
  const list = async <T>(path: string) => (await request<{ items: T[] }>('GET', path)).json.items;
  const jobs = () => list<V1Job>(`/apis/batch/v1/namespaces/${namespace}/jobs`);

  const upgrade = (...settings: string[]) => {
    const given = ['-f', JOB_PROFILE, '-f', join(root, 'values.json'), ...settings.map((each) => `--set=${each}`)];
    return helm('upgrade', '--install', 'corpus', 'helm', '-n', namespace, ...given);
  };

  /** The present Job's pod that waits to run as this worker. */
  async function pendingPod(index: number): Promise<V1Pod> {
    const [job] = await jobs();
    const selector = `job-name=${job?.metadata?.name},batch.kubernetes.io/job-completion-index=${index}`;
    let pod: V1Pod | undefined;
    const path = `${core}/pods?labelSelector=${selector}&fieldSelector=status.phase=Pending`;
    await until(`worker ${index} has a pod`, async () => (pod = (await list<V1Pod>(path))[0]) !== undefined);
    return pod as V1Pod;
  }

  async function report(pod: V1Pod, exitCode: number, conditions: object[] = []) {
    // Long ago, so that the controller has no pause left before the next try.
    const state = { terminated: { exitCode, finishedAt: '2020-01-01T00:00:00Z' } };
    const containerStatuses = [{ name: 'headrace', image: 'a', imageID: '', ready: false, restartCount: 0, state }];
    const status = { phase: exitCode === 0 ? 'Succeeded' : 'Failed', conditions, containerStatuses };
    t.has(await request('PATCH', `${core}/pods/${pod.metadata?.name}/status`, { status }), { status: 200 });
  }

  async function outcome() {
    let job: V1Job | undefined;
    const ending = () => job?.status?.conditions?.find(({ type }) => type === 'Complete' || type === 'Failed');
    await until('the Job has ended', async () => (([job] = await jobs()), ending() !== undefined));
    return { ...job?.status, reason: ending()?.reason };
  }

  /** Runs the pod's command as the image would, with its mounts under `root`. */
  async function run(pod: V1Pod) {
    const { args = [], env = [], envFrom = [], volumeMounts = [] } = pod.spec?.containers[0] ?? {};
    for (const { name, mountPath } of volumeMounts) {
      mkdirSync(join(root, mountPath), { recursive: true });
      const source = pod.spec?.volumes?.find((each) => each.name === name)?.configMap?.name;
      const files = source && (await request<V1ConfigMap>('GET', `${core}/configmaps/${source}`)).json.data;
      for (const [file, content] of Object.entries(files || {})) writeFileSync(join(root, mountPath, file), content);
    }
    const mounted = (value: string) => (volumeMounts.some((m) => value.startsWith(m.mountPath)) ? root + value : value);
    const all: Record<string, string> = { ...variables('ENV', stage('cpu')), TMPDIR: '/tmp' };
    for (const { secretRef } of envFrom) {
      const { data = {} } = (await request<V1Secret>('GET', `${core}/secrets/${secretRef?.name}`)).json;
      for (const [name, value] of Object.entries(data)) all[name] = atob(value);
    }
    for (const { name, value, valueFrom } of env) {
      const label = /\['(.*)'\]/.exec(valueFrom?.fieldRef?.fieldPath ?? '')?.[1];
      all[name] = value ?? pod.metadata?.labels?.[label ?? ''] ?? '';
    }
    const child = spawn(process.execPath, ['scripts/image/headrace.js', ...args.map(mounted)], {
      env: Object.fromEntries(Object.entries(all).map(([name, value]) => [name, mounted(value)])),
      stdio: ['ignore', 'ignore', 'pipe'],
    });
    const [log] = await Promise.all([text(child.stderr), once(child, 'exit')]);
    await report(pod, child.exitCode ?? 1);
    return { exitCode: child.exitCode, log };
  }
  return { root, core, jobs, upgrade, pendingPod, report, outcome, run };
}

t.test('on GPU nodes with every option: retries, preemption and upgrades', async (t) => {
  const { sidecars } = EVERYTHING;
  const job = {
    pipeline: 'classify',
    inputs: ['/data/photos'],
    output: 'out',
    outputVolume: EVERYTHING.data[0]?.volume,
    workers: 2,
    retries: 1,
    initContainers: sidecars.map((each) => ({ ...each, restartPolicy: 'Always' })),
  };
  const { upgrade, jobs, pendingPod, report, outcome } = await startRelease(t, 'gpu', { ...EVERYTHING, job });
  const identities = async () => (await jobs()).map(({ metadata }) => metadata?.uid);

  t.match(await upgrade(), /deployed.*A Job writes \/output\/out\//s);
  t.has((await pendingPod(0)).spec?.containers[0]?.resources?.limits, { 'nvidia.com/gpu': '1' }, 'a pod is admitted');
  const first = await identities();
  await upgrade('job.activeDeadlineSeconds=3600', 'job.parallelism=3');
  t.same(await identities(), first, 'what may change is changed in place');

  for (let count = 0; count < 2; count++)
    await report(await pendingPod(0), 143, [{ type: 'DisruptionTarget', status: 'True' }]);
  await report(await pendingPod(0), 1);
  await report(await pendingPod(0), 0);
  for (let count = 0; count < 2; count++) await report(await pendingPod(1), 1);
  t.has(await outcome(), { completedIndexes: '0', failedIndexes: '1' }, 'each worker has its own retries');

  await upgrade('job.attempt=2', 'job.allowFailures=false');
  t.notSame(await identities(), first);
  t.equal((await jobs()).length, 1, 'a new Job has replaced it');
  await report(await pendingPod(0), 3);
  await report(await pendingPod(1), 0);
  t.has(await outcome(), { completedIndexes: '1', failedIndexes: '0', failed: 1 }, 'bad samples are not tried again');
});

t.test("the pods' commands write every sample to S3 once, and refuse another spec", async (t) => {
  const s3 = await startS3Server(t);
  const { root, core, upgrade, pendingPod, outcome, run } = await startRelease(t, 'cpu', {
    gpu: { enabled: false },
    resources: { limits: { cpu: 2, memory: '2Gi' } },
    pipelines: { small: parse(readFileSync('examples/resize-dataset.yaml', 'utf8')) as object },
    data: EVERYTHING.data,
    extraEnvFrom: EVERYTHING.extraEnvFrom,
    job: { pipeline: 'small', inputs: ['/data/photos'], output: `${s3.root}/small`, shardSize: 2, workers: 2 },
  });
  await request('POST', `${core}/secrets`, { metadata: { name: 'aws' }, stringData: s3.env });
  mkdirSync(join(root, 'data/photos'), { recursive: true });
  const names = [0, 1, 2, 3, 4, 5, 6].map((level) => `photo-${level}`);
  for (const [level, name] of names.entries()) writeFileSync(join(root, `data/photos/${name}.png`), png(8, 6, level));
  writeFileSync(join(root, 'data/photos/torn.png'), 'no image');

  await upgrade();
  for (const index of [1, 0]) t.has(await run(await pendingPod(index)), { exitCode: 0 });
  t.has(await outcome(), { completedIndexes: '0,1' });

  const read = async (Key?: string) =>
    (await (await s3.admin.send(new GetObjectCommand({ Bucket: s3.bucket, Key }))).Body?.transformToString()) ?? '';
  const { Contents = [] } = await s3.admin.send(new ListObjectsV2Command({ Bucket: s3.bucket, Prefix: 'small/shard' }));
  const shards = await Promise.all(Contents.map(({ Key }) => read(Key)));
  t.same(shards.join().match(/photo-\d/g), names);
  t.match(await read('small/_manifest.json'), 'torn.png');

  await upgrade('pipelines.small.parameters.side.default=64');
  t.match(await run(await pendingPod(0)), { exitCode: 2, log: /another spec/ });
  t.has(await outcome(), { reason: 'PodFailurePolicy' });
});
