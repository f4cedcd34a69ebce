import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import type { Stats } from '#client';
import { packageRoot } from '../../src/base/files.js';
import { chain, png } from '../support/inputs.js';
import { enter, headrace, mock, served, write } from './rig.js';

const HOSTILE = 'a\x1b[2J\x9b\u202e\u2028\n';
const SHOWN = String.raw`a\u001b[2J\u009b\u202e\u2028\n`;
const isPlain = (text: string) => !/[\p{Cc}\u202e\u2028]/u.test(text.replaceAll('\n', ''));

enter(t, { 'data/cats/1.png': png(2, 2, 1), 'data/cats/2.png': png(2, 2, 2) });
const { service, cli: anonymous } = await served(t, { 'api-tokens': 'user', 'admin-tokens': 'admin' });
const cli: typeof anonymous = (words, options) =>
  anonymous(words, { ...options, env: { HEADRACE_TOKEN: 'admin', ...options?.env } });

t.test('help, and wrong usage', async (t) => {
  t.match(await headrace([]), { code: 0, stdout: /Examples:.*Exit codes/s, builds: 0 });
  t.match(await headrace('run --help'), { code: 0, stdout: /--skip-existing.*Examples:/s });
  t.match(await headrace('serve --help'), { code: 0, stdout: /--max-frame-bytes .*\(256Mi\)/ });
  t.match(await headrace('--version'), { code: 0, stdout: /^\d+\.\d+\.\d+\n$/ });
  t.match(await cli('sreve'), { code: 2, stdout: /^$/, stderr: /Did you mean serve\?\n$/ });
  for (const words of ['list --jsno', 'run x', 'run x -o out --seed many', 'run x -o x.npz', 'list --url ftp://x']) {
    t.match(await cli(`${words} --json`), { code: 2, json: { error: { code: 'usage' } } }, words);
  }
});

t.test('tokens', async (t) => {
  t.match(await anonymous('list'), { code: 1, stderr: /needs a token. Give one with --token/ });
  t.match(await cli('list'), { code: 0, stdout: /^classify +ready +cpu +256 +images +out$/m, builds: 0 });
  t.match(await cli('memory --token user --json'), { code: 1, json: { error: { code: 'forbidden' } } });
  t.match(await cli('explain classify --token user'), { code: 0, stdout: /With an admin token/ });
});

t.test('where nothing answers, it says how to start a server', async (t) => {
  const url = await mock(t, (request) => request.socket.destroy());
  write({ 'a.json': chain() });
  for (const words of ['list', 'apply a.json', 'delete a', 'run a data -o out', 'explain a', 'index a', 'leaks']) {
    const expected = { code: 4, stderr: /No answer from .*"headrace serve"/, json: { error: { code: 'unreachable' } } };
    t.match(await headrace(`${words} --json --url ${url}`), { ...expected, builds: 0 }, words);
  }
});

t.test('explain', async (t) => {
  write({ 'fused.json': chain([['flip'], ['cast', { dtype: 'float32' }]]) });
  t.match(await headrace('explain fused.json'), { code: 0, stdout: /^cpu +fused: flip \+ cast +n1, n2$/m });
  t.match(await cli('explain classify'), { stdout: /It has not run since/ });
  await cli('run classify data -o out');
  t.match(await cli('explain classify'), {
    stdout: /^cpu +resize +scaled +[\d.]+ m?s .*%$.*^It is idle now.*^The (engine|sender) is the bottleneck/ms,
  });
});

t.test('explain judges the present, however long the pipeline was idle before', async (t) => {
  const { pipeline, stats } = (await cli('explain classify --json')).json as { pipeline: object; stats: Stats };
  let polls = 0;
  const url = await mock(t, ({ url = '' }, response) => {
    const seconds = { busy: ++polls, idle: 3600 };
    const busy: Partial<Stats> = { calls: 10 * polls, bottleneck: 'producer' };
    const others = url.endsWith('classify') ? pipeline : { owners: [], recent_peaks: [], orphans: [], trends: [] };
    response.setHeader('content-type', 'application/json');
    response.end(JSON.stringify(url.endsWith('stats') ? { ...stats, ...busy, seconds } : others));
  });
  const { json } = await headrace(`explain classify --json --url ${url}`);
  t.match(json, { stats: { samples: 2 }, advice: /^Over the last [\d.]+ s: The engine is the bottleneck/ });
});

t.test('a dry run that is misspelt or misplaced changes nothing', async (t) => {
  const before = (await cli('list --json')).json;
  for (const [method, path] of [
    ['POST', '/v1/pipelines?dry_run=true'],
    ['PUT', 'dry?dry-run=true'],
    ['DELETE', 'classify?dry_run=true'],
  ] as const) {
    const spec = method === 'DELETE' ? undefined : { ...chain(), name: 'dry' };
    const { json } = await service.request(method, path, spec, { authorization: 'Bearer user' });
    t.match(json, { code: 'invalid_parameter', detail: /Only PUT has a dry run|Did you mean "dry_run"/ }, method);
  }
  t.match(await cli('apply fused.json --import batchsize=2'), { code: 1, stderr: /Did you mean "batch_size"/ });
  t.same((await cli('list --json')).json, before);
});

t.test('index, memory, release, leaks and delete', async (t) => {
  const nodes = [{ id: 'files', op: 'readers.file', args: { file_root: 'data' } }];
  write({ 'cats.json': { batch_size: 1, nodes, outputs: [{ name: 'out', from: 'files' }] } });
  await cli('apply cats.json');
  t.match(await cli('index cats', { isTTY: true }), { stdout: 'cats: 2 samples in 2 files\n', stderr: '0 files' });
  t.match(await cli('memory'), { code: 0, stdout: /^host .*^cats .* file names/ms });
  t.match(await cli('release'), { code: 0, stdout: /^Released / });
  t.match(await cli('leaks'), { code: 0, stdout: /too early/ });
  t.match(await cli('delete cats cast'), { code: 3, stdout: 'cats deleted\n', stderr: /no pipeline "cast"/ });
  t.equal((await service.request('GET', 'cats', undefined, { authorization: 'Bearer user' })).status, 404);
});

t.test('a leak is explained, and is exit code 5', async (t) => {
  const orphan = { pipeline: 'p', node: HOSTILE, purpose: 'scratch', kind: 'host', blocks: 1, bytes: 2048 };
  const trend = { name: 'rss', verdict: 'leaking', bytes: 1, bytes_per_iteration: 100, seconds_until_limit: 600 };
  const report = {
    verdict: 'leaking',
    orphans: [orphan],
    trends: [{ ...trend, observed_iterations: 9, observed_seconds: 9 }],
  };
  const url = await mock(t, (_, response) =>
    response.setHeader('content-type', 'application/json').end(JSON.stringify(report)),
  );
  const { code, stdout } = await headrace(`leaks --url ${url}`);
  t.equal(code, 5);
  t.match(stdout, 'rss grows by 100 bytes a call, and reaches its limit in 10 min');
  t.match(stdout, SHOWN);
  const asJson = await headrace(`leaks --url ${url} --json`);
  t.same([asJson.code, asJson.json, isPlain(asJson.stdout)], [5, report, true]);

  t.match((await headrace(`leaks --url ${url}`, { isTTY: true })).stdout, '\x1b[31mThe server is leaking');
  t.ok(isPlain((await headrace(`leaks --url ${url}`, { isTTY: true, env: { NO_COLOR: '1' } })).stdout));
});

t.test('names and errors show as text', async (t) => {
  const url = await mock(t, (_, response) =>
    response.writeHead(500).end(JSON.stringify({ code: 'internal', detail: HOSTILE })),
  );
  write({ [`bad/${HOSTILE}.png`]: 'text', 'bad.json': chain([[HOSTILE]]) });
  const commands = [[HOSTILE], ['list', '--url', url], ['apply', HOSTILE], ['apply', 'bad.json'], ['delete', HOSTILE]];
  for (const words of [...commands, ['run', 'classify', 'bad', '-o', 'out']]) {
    const { stdout, stderr } = await cli([...words, '--json']);
    t.ok(isPlain(stdout + stderr) && stdout.includes('\\u202e') && stderr.includes(SHOWN), stderr);
    t.equal(stderr.split('\n').length, 2, 'on one line');
  }
});

t.test('a closed pipe stops nothing, and a full disk is a failure', async (t) => {
  write({ 'one.json': chain(), 'two.json': chain() });
  t.match(await cli('apply one.json two.json', { stdoutError: 'EPIPE' }), { code: 0, stderr: /^$/ });
  t.match(await cli('delete one two'), { code: 0 });
  t.match(await cli('list', { stdoutError: 'ENOSPC' }), { code: 1, stderr: /could not be written/ });
});

t.test('doctor', async (t) => {
  const statuses = ({ checks }: Record<string, unknown>) =>
    Object.fromEntries((checks as { name: string; status: string }[]).map(({ name, status }) => [name, status]));
  const healthy = await cli('doctor --json', { env: { HEADRACE_DATA_ROOTS: 'data', HEADRACE_PROT: '1' } });
  t.match(healthy, { code: 0, builds: 0 });
  t.match(statuses(healthy.json), {
    engine: 'ok',
    images: 'ok',
    'more images': 'ok',
    video: 'ok',
    audio: 'ok',
    server: 'ok',
    settings: 'warning',
  });

  const env = { HEADRACE_ADDON: 'none.node', HEADRACE_DATA_ROOTS: 'none', HEADRACE_STATE_DIR: 'a.json/state' };
  const sick = await anonymous('doctor --json', { env: { ...env, HEADRACE_HOST_MEMORY_LIMIT: '900Ti' } });
  t.equal(sick.code, 5);
  t.match(statuses(sick.json), {
    engine: 'fault',
    'data root': 'fault',
    'state folder': 'fault',
    limits: 'fault',
    server: 'fault',
  });

  const addon = readFileSync(process.env.HEADRACE_ADDON ?? join(packageRoot, 'build/Release/headrace.node'));
  write({ 'cut.node': addon.subarray(0, 8192) });
  t.match(await headrace('doctor', { env: { HEADRACE_ADDON: 'cut.node', HEADRACE_PORT: 'x' } }), {
    code: 5,
    stdout: /^fault +settings +HEADRACE_PORT.*^fault +engine +It ended with SIG.*\n {2}→ Delete/ms,
  });
});
