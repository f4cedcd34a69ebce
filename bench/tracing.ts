// What tracing costs in CPU time. The servers get the same calls side by side, so that the machine's drift meets all alike.
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { parseArgs } from 'node:util';
import { withResolvers } from '#src/base/promises.js';
import { tensorOfBytes } from '#src/frames/tensor.js';
import { OWN_WORKLOADS, photosIn } from './benchmark/workloads.js';
import { allHold, atLeast, type Finding, formatFinding, under } from './support/findings.js';
import { count, positiveNumber, runTool, selection } from './support/options.js';
import { Server } from './support/server.js';
import { type Spec, specSchema } from './support/spec.js';
import { difference, noise, type Tensor } from './support/tensors.js';
import { outputOf } from './transports/connection.js';
import { connectWebSocket } from './transports/websocket.js';

const USAGE = `Usage: npm run bench:tracing -- PHOTO_FOLDER [options]

  --workloads LIST   tiny (16 bytes through one operator), classify (one photo). Default: both
  --rounds N         Each has 3,200 tiny calls or 16 photos for each server. Default: 20
  --ratio N          The share of calls that are traced. Default: 0.01
  --baseline FOLDER  A built checkout to compare with, such as one from before a change`;

const WARM_UP_ROUNDS = 8;

const TINY: Spec = {
  name: 'tiny',
  batch_size: 1,
  nodes: [
    { id: 'x', op: 'external_source' },
    { id: 'y', op: 'flip', inputs: ['x'] },
  ],
  outputs: [{ name: 'out', from: 'y' }],
};

type Launch = Parameters<typeof Server.with>[4];

/** They start at once. All stay until the work has ended, or one has failed to start. */
async function withServers<T>(launches: [string, Launch][], work: (servers: Map<string, Server>) => Promise<T>) {
  const [servers, outcome] = [new Map<string, Server>(), withResolvers<() => Promise<T>>()];
  const result = outcome.promise.then((settle) => settle());
  const lend = (name: string) => (server: Server) => {
    if (servers.set(name, server).size === launches.length) outcome.resolve(() => work(servers));
    return result;
  };
  const lives = launches.map(([name, launch]) => Server.with('cpu', lend(name), undefined, undefined, launch));
  await Promise.all(lives.map((life) => life.catch(() => outcome.resolve(() => life))));
  return result;
}

interface Workload {
  spec: Spec;
  sample: Tensor;
  /** The calls of a turn, which are all sent at once, so that each side gets its work in the same pieces. */
  turn: number;
  /** The turns of a round. */
  turns: number;
}

const sum = (values: number[]) => values.reduce((all, value) => all + value, 0);

/** What `times` have over `reference` in all, and twice the standard error of that over the rounds, in percent. */
function costOf(times: number[], reference: number[]): { percent: number; error: number } {
  const ratio = sum(times) / sum(reference);
  const squares = times.map((time, round) => (time / (reference[round] ?? NaN) - ratio) ** 2);
  return { percent: 100 * (ratio - 1), error: 200 * Math.sqrt(sum(squares) / (times.length - 1) / times.length) };
}

async function measure(servers: Map<string, Server>, workload: Workload, rounds: number): Promise<Finding[]> {
  const { spec, sample, turn, turns } = workload;
  const sides = await Promise.all(
    [...servers].map(async ([name, server]) => {
      await server.put(spec);
      const connection = await connectWebSocket(server.origin, spec);
      return { name, server, connection, call: connection.prepare([sample]), seconds: [] as number[] };
    }),
  );
  const outputs = await Promise.all(sides.map(({ call }) => outputOf(call)));
  if (outputs.some((output) => difference(output, outputs[0] ?? output).max !== 0)) throw new Error('outputs differ');

  for (let round = -WARM_UP_ROUNDS; round < rounds; round++) {
    const before = sides.map(({ server }) => server.threadSeconds());
    for (let taken = 0; taken < turns; taken++) {
      const order = sides.map(({ call }) => ({ call, key: Math.random() })).sort((a, b) => a.key - b.key);
      await Promise.all(order.flatMap(({ call }) => Array.from({ length: turn }, () => call())));
    }
    if (round >= 0)
      sides.forEach(({ server, seconds }, at) => seconds.push(server.threadSeconds() - (before[at] ?? NaN)));
  }
  for (const { connection } of sides) connection.close();

  const off = sides.find(({ name }) => name === 'off')?.seconds ?? [];
  return sides.flatMap(({ name, seconds }): Finding[] => {
    const what = `${spec.name}, ${name}: CPU time`;
    const each = { what: `${what} a call, µs`, value: (1e6 * sum(seconds)) / (rounds * turns * turn) };
    if (name === 'off') return [each];
    const { percent, error } = costOf(seconds, off);
    const label = `${what} over off, % (±${error.toFixed(1)})`;
    return [each, name === 'on' ? under(label, percent, 3) : { what: label, value: percent }];
  });
}

await runTool(async (args) => {
  const { values, positionals } = parseArgs({
    args,
    allowPositionals: true,
    options: {
      workloads: { type: 'string' },
      rounds: { type: 'string', default: '20' },
      ratio: { type: 'string', default: '0.01' },
      baseline: { type: 'string' },
      help: { type: 'boolean' },
    },
  });
  const [folder] = positionals;
  if (values.help || folder === undefined) throw new Error(USAGE);
  const [rounds, ratio] = [count('rounds', values.rounds), positiveNumber('ratio', values.ratio)];
  const classify = specSchema.parse(JSON.parse(readFileSync(resolve(OWN_WORKLOADS, 'classify.json'), 'utf8')));
  const workloads = {
    tiny: { spec: TINY, sample: noise([4, 4, 1]), turn: 32, turns: 100 },
    classify: { spec: classify, sample: tensorOfBytes(readFileSync(photosIn(folder)[0] ?? '')), turn: 4, turns: 4 },
  } satisfies Record<string, Workload>;
  const chosen = selection('workloads', values.workloads, ['tiny', 'classify']);

  let exported = 0;
  const receiver = createServer((request, response) => {
    request.on('data', ({ length }: Buffer) => (exported += length)).on('end', () => response.end());
  });
  await once(receiver.listen(0, '127.0.0.1').unref(), 'listening');
  const off = { env: { OTEL_SDK_DISABLED: 'true' } };
  const on = {
    OTEL_EXPORTER_OTLP_ENDPOINT: `http://127.0.0.1:${(receiver.address() as AddressInfo).port}`,
    OTEL_TRACES_SAMPLER: 'parentbased_traceidratio',
    OTEL_TRACES_SAMPLER_ARG: `${ratio}`,
  };
  // Two servers that are alike show how much servers differ by chance.
  const launches: Record<string, Launch> = { off, 'off again': off, on: { env: on } };
  if (values.baseline)
    launches.baseline = { ...off, script: pathToFileURL(resolve(values.baseline, 'dist-bench/support/serve.js')) };

  return withServers(Object.entries(launches), async (servers) => {
    const holds: boolean[] = [];
    const show = (findings: Finding[]) => {
      console.log(findings.map(formatFinding).join('\n'));
      holds.push(allHold(findings));
    };
    for (const name of chosen) show(await measure(servers, workloads[name], rounds));
    show([...servers].map(([name, server]) => ({ what: `${name}: RSS, MiB`, value: server.rssBytes() / 2 ** 20 })));
    show([atLeast('Bytes of spans that the receiver got', exported, 1)]);
    return holds.every(Boolean);
  });
});
