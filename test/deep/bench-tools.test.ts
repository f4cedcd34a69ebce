import { spawnSync } from 'node:child_process';
import { join } from 'node:path';
import { crc32, deflateSync } from 'node:zlib';
import t from 'tap';
import type { Result } from '../../bench/benchmark/report.js';
import type { CaseResult } from '../../bench/cases/measure.js';
import type { Outcome } from '../../bench/soak/parts.js';
import { noise } from '../../bench/support/tensors.js';
import { daliFolder, pythonFolder } from '../../scripts/setup/python.js';

function tool(name: string, ...args: string[]) {
  const env = { PATH: process.env.PATH, HEADRACE_ADDON: process.env.HEADRACE_ADDON };
  return spawnSync(process.execPath, [`dist-bench/${name}.js`, '--device=cpu', '--json', ...args], {
    encoding: 'utf8',
    env,
  });
}

function noisePng(width: number, height: number): Buffer {
  const word = (value: number) => Buffer.from(Uint32Array.of(value).buffer).reverse();
  const chunk = (type: string, ...data: Buffer[]) => {
    const body = Buffer.concat([Buffer.from(type), ...data]);
    return Buffer.concat([word(body.length - 4), body, word(crc32(body))]);
  };
  const stride = 1 + 3 * width;
  const rows = noise([height, stride]).data.map((value, index) => (index % stride === 0 ? 0 : value));
  return Buffer.concat([
    Buffer.from('89504e470d0a1a0a', 'hex'),
    chunk('IHDR', word(width), word(height), Buffer.of(8, 2, 0, 0, 0)),
    chunk('IDAT', deflateSync(rows)),
    chunk('IEND'),
  ]);
}

t.test('the benchmark measures and checks every workload on every transport', async (t) => {
  const photos = t.testdir({ 'wide.png': noisePng(90, 60), 'tall.png': noisePng(50, 70) });
  const { status, stdout, stderr } = tool('bench', photos, '--seconds=0.05', '--connections=2', '--no-dali');
  t.equal(status, 0, stderr);
  const { results } = JSON.parse(stdout) as { results: Result[] };
  t.same(
    results.map(({ workload }) => workload),
    ['classify', 'classify-latency', 'frame-resize', 'frame-rotate', 'train'],
  );
  for (const { workload, figures } of results) {
    t.match(
      figures,
      ['engine', 'websocket', 'shm', 'shm-copy'].map((transport) => ({
        transport,
        checks: [{ against: 'cpu', max: 0 }],
      })),
      workload,
    );
    t.ok(figures.every(({ value }) => value > 0));
  }
});

t.test('a workload can have rows of its own', async (t) => {
  const photos = t.testdir({ 'wide.png': noisePng(90, 60), 'tall.png': noisePng(50, 70) });
  const { stdout } = tool('bench', photos, '--seconds=0.05', '--workloads=train=websocket:5x1x1+shm:1x3', '--no-dali');
  const figures = [
    { transport: 'websocket', connections: 5, in_flight: 1, batch: 1, checks: [{ max: 0 }] },
    { transport: 'shm', connections: 1, in_flight: 3, batch: 2, checks: [{ max: 0 }] },
  ];
  t.match(JSON.parse(stdout), { results: [{ workload: 'train', figures }] });
  t.match(tool('bench', photos, '--transports=shm-ipc'), { status: 2, stderr: /needs a GPU/ });
});

t.test('the benchmark names the operators that a workload lacks, and refuses a wrong option', async (t) => {
  const spec = { name: 'future', batch_size: 2, nodes: [{ id: 'x', op: 'readers.unheard_of' }], outputs: [] };
  const folder = t.testdir({ 'a.png': noisePng(8, 8), specs: { 'future.json': JSON.stringify(spec) } });
  const { stdout } = tool('bench', folder, join(folder, 'specs'), '--no-dali');
  t.match(JSON.parse(stdout), { results: [{ workload: 'future', missing_operators: ['readers.unheard_of'] }] });
  t.match(tool('bench', folder, '--workloads=clasify'), { status: 2, stderr: /takes classify,/ });
});

const dali = process.env.HEADRACE_DALI_PYTHON ?? (await daliFolder())?.concat('/bin/python');

t.test('the cases agree with DALI', { skip: dali === undefined && 'needs DALI from conda-forge' }, async (t) => {
  const photos = t.testdir({ 'wide.png': noisePng(90, 60), 'tall.png': noisePng(50, 70) });
  const options = ['--seconds=0.05', `--python=${dali}`, `--dali-python=${dali}`];
  const { status, stdout, stderr } = tool('bench', photos, '--cases=format-web,recipe-logmel,op-to-grey', ...options);
  t.equal(status, 0, stderr);
  const { cases } = JSON.parse(stdout) as { cases: CaseResult[] };
  t.same(
    cases.map((each) => [
      each.case,
      each.same_as_cpu,
      Number(each.dali?.best) > 0,
      Number(each.floor?.microseconds) > 0,
    ]),
    [
      ['format-web', true, true, false],
      ['recipe-logmel', true, true, false],
      ['op-to-grey', true, true, true],
    ],
  );
  t.match(tool('bench', photos, '--cases=ops'), { status: 2, stderr: /takes all, format, recipe, op,/ });
});

t.test('a short soak runs every part, and its exit code follows its findings', async (t) => {
  const python = await pythonFolder();
  const sizes = {
    stream: 2500,
    grpc: 2500,
    typescript: 2500,
    ...(python && { python: 2500 }),
    frames: 250,
    cycles: 20,
    damaged: 4,
  };
  const options = Object.entries(sizes).map(([name, size]) => `--${name}=${size}`);
  const { status, stdout, stderr } = tool(
    'soak',
    `--parts=${Object.keys(sizes).join()}`,
    `--interpreter=${python}/bin/python`,
    ...options,
  );
  t.not(status, 2, stderr);
  const { parts } = JSON.parse(stdout) as { parts: Record<string, Outcome> };
  const failed = (...names: string[]) =>
    names.flatMap((name) => parts[name]?.findings ?? []).filter(({ must }) => must?.holds === false);
  t.same(Object.keys(parts).sort(), Object.keys(sizes).sort());
  t.same(failed('cycles', 'damaged'), []);
  // So short a run is all warm-up, and may well miss the limits on growth.
  t.equal(status, failed(...Object.keys(sizes)).length > 0 ? 1 : 0);
});

t.test('the mixed soak holds for half a minute', async (t) => {
  const { status, stdout, stderr } = tool('soak', '--parts=mixed', '--mixed=30');
  t.equal(status, 0, stderr);
  const { findings } = (JSON.parse(stdout) as { parts: { mixed: Outcome } }).parts.mixed;
  t.match(findings.find(({ what }) => what === 'cut images')?.value, /422 ×/);
});
