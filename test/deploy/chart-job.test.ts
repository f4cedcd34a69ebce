import type { V1Job, V1NetworkPolicy } from '@kubernetes/client-node';
import t from 'tap';
import { loadSettings } from '../../src/settings.js';
import { adding } from '../store/rig.js';
import { environmentOf, EVERYTHING, helm, JOB_PROFILE, podOf, render } from './chart.js';

const job = { enabled: true, pipeline: 'classify', inputs: ['/data/photos'], output: 's3://bucket/out' };
const claim = (claimName: string) => ({ persistentVolumeClaim: { claimName } });

function jobIn(values: object, profile = JOB_PROFILE) {
  const chart = render(values, profile);
  const found = chart.all.find(({ kind }) => kind === 'Job');
  const pod = podOf(found);
  return { ...chart, job: found as V1Job, pod, env: environmentOf(pod), args: pod.containers[0]?.args?.join(' ') };
}

t.test('a release may have the Job alone, whatever is set for servers', async (t) => {
  const { all, pod, env, args } = jobIn({ ...EVERYTHING, autoscaling: { enabled: true }, job });
  t.same(all.map(({ kind }) => kind).sort(), ['ConfigMap', 'Job', 'LimitRange', 'NetworkPolicy', 'ServiceAccount']);
  t.equal(
    args,
    'run /etc/headrace/job/pipeline.json /data/photos --output s3://bucket/out/ --format tar --shard-size 1000 --allow-failures',
  );
  t.has(pod, {
    serviceAccountName: 'vision',
    automountServiceAccountToken: false,
    tolerations: [{ key: 'nvidia.com/gpu' }],
    containers: [{ resources: { limits: { 'nvidia.com/gpu': 1 } }, envFrom: EVERYTHING.extraEnvFrom }],
  });
  t.equal(pod.containers.length, 1, "the servers' sidecar would keep it from ending");
  t.has(env, { JOB_COMPLETIONS: '4', AWS_REGION: 'eu-west-1' });
  t.has(loadSettings(env), {
    device: 'gpu',
    threads: 8,
    sharedMemory: true,
    dataRoots: ['/data/photos', 's3://bucket'],
  });
  t.has((all.find(({ kind }) => kind === 'NetworkPolicy') as V1NetworkPolicy).spec, {
    egress: [{}, ...EVERYTHING.networkPolicy.extraEgress],
  });
});

t.test("beside servers, its pods get none of the Service's calls", async (t) => {
  const beside = jobIn({ job: { ...job, labels: { queue: 'batch' } } }, 'helm/values-cpu.yaml');
  t.ok(beside.find('Deployment'));
  t.equal(beside.job.spec?.template.metadata?.labels?.['app.kubernetes.io/name'], 'headrace-job');
  t.has(beside.job.metadata?.labels, { queue: 'batch' });
  t.has(beside.env, { HEADRACE_DEVICE: 'cpu' });
  t.match(beside.args, /^run classify /);
});

t.test('its name changes with all that Kubernetes holds fixed, and with nothing else', async (t) => {
  const nameWith = (changes: object, values: object = { pipelines: { classify: adding(1) } }) =>
    jobIn({ ...values, job: { ...job, ...changes } }).job.metadata?.name;
  const first = nameWith({});
  t.equal(nameWith({ parallelism: 2, suspend: true, activeDeadlineSeconds: 60, labels: { a: 'b' } }), first);
  const others = [{ workers: 5 }, { retries: 0 }, { attempt: 2 }].map((changes) => nameWith(changes));
  t.equal(new Set([first, ...others, nameWith({}, { pipelines: { classify: adding(2) } })]).size, 5);
  t.ok(`${nameWith({}, { fullnameOverride: 'a'.repeat(63) })}-65535`.length <= 63, "a pod's host name fits");
});

t.test('an output folder stays in its volume, which may also hold the data', async (t) => {
  const { pod, args } = jobIn({ data: EVERYTHING.data, job: { ...job, output: '../a.tar', outputVolume: claim('p') } });
  t.match(args, '--output /output/a.tar/ ');
  t.same(
    pod.volumes?.filter((each) => each.persistentVolumeClaim),
    [{ name: 'output', ...claim('p') }],
  );
  t.same(
    pod.containers[0]?.volumeMounts?.filter(({ name }) => name === 'output'),
    [
      { name: 'output', mountPath: '/data/photos', subPath: 'a', readOnly: true },
      { name: 'output', mountPath: '/output' },
    ],
  );
});

t.test('a Job that could not work, or would lose its results, is refused', async (t) => {
  for (const [changes, message] of [
    [{ pipeline: '' }, /job.pipeline must name/],
    [{ pipeline: 'other' }, /neither one of pipelines nor a path/],
    [{ output: '/tmp/out' }, /job.output must be/],
    [{ output: 'gs://bucket', outputVolume: claim('p') }, /job.output must be/],
    [{ output: 'out', outputVolume: { emptyDir: {} } }, /outputVolume\/emptyDir/],
  ] as const) {
    t.throws(() => jobIn({ job: { ...job, ...changes } }), message);
  }
  t.throws(() => helm(['template', 'helm', '--kube-version=1.28.0', '-f-'], JSON.stringify({ job })), /needs Kub/);
});
