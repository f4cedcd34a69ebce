import type { MemoryView } from '#src/memory/schemas.js';
import { decodeFrame, encodeFrame } from '../support/frames.js';
import { Server } from '../support/server.js';
import { type Device, inputName, type Spec } from '../support/spec.js';
import { connectEngine, type LocalEngine } from '../transports/engine.js';
import type { Connection } from '../transports/connection.js';
import { connectGrpc } from '../transports/grpc.js';
import { connectWebSocket } from '../transports/websocket.js';
import { chainedCase, separateCases } from './cases.js';
import { atMost, type Finding, under } from '../support/findings.js';
import { type Reading, repeating, runRounds, type Target } from './rounds.js';

export interface Outcome {
  findings: Finding[];
  readings?: Reading[];
}

const MIB = 2 ** 20;
const sum = (values: number[]) => values.reduce((total, value) => total + value, 0);
export const poolBytesOf = ({ pools }: MemoryView) => sum(pools.map((pool) => pool.live_bytes + pool.cached_bytes));
export const gpuBytesOf = ({ gpus }: MemoryView) => sum(gpus.map((gpu) => gpu.used_bytes));

function commonFindings(run: Awaited<ReturnType<typeof runRounds>>): Finding[] {
  return [
    { what: 'iterations', value: run.iterations },
    { what: 'seconds', value: run.seconds },
    atMost('pool growth after warm-up, bytes', run.poolGrowth, 0),
    { what: 'RSS growth after warm-up, MiB', value: run.rssGrowth / MIB },
  ];
}

/** Small frames, where a cost for each call shows most. */
export const smallCases = (device: Device) => separateCases({ height: 18, width: 32, resized: 8 }, device);

/** @param mostSlope For the server's RSS, in bytes a call. */
export async function soakSmallCalls(
  server: Server,
  { readClient, ...load }: { targets: Target[]; iterations: number; readClient?: () => number },
  mostSlope: number,
): Promise<Required<Outcome>> {
  const read = async () => ({
    rssBytes: server.rssBytes(),
    poolBytes: poolBytesOf(await server.memory()),
    clientRssBytes: readClient?.(),
  });
  const run = await runRounds({ ...load, inFlight: 8, read });
  const { verdict } = await server.leaks();
  const findings = [
    ...commonFindings(run),
    under('RSS slope after warm-up, bytes an iteration', run.rssSlope, mostSlope),
    {
      what: "the server's leak report",
      value: verdict,
      must: { be: 'other than leaking', holds: verdict !== 'leaking' },
    },
  ];
  return { findings, readings: run.readings };
}

const soakOver =
  (connect: (server: Server, spec: Spec) => Promise<Connection> | Connection) =>
  ({ device }: LocalEngine, iterations: number): Promise<Outcome> =>
    Server.with(device, async (server) => {
      const targets = [];
      for (const { spec, frame, verify } of smallCases(device)) {
        await server.put(spec);
        targets.push(repeating((await connect(server, spec)).prepare([frame]), verify));
      }
      return soakSmallCalls(server, { targets, iterations }, 4);
    });

export const soakStream = soakOver((server, spec) => connectWebSocket(server.origin, spec));
export const soakGrpc = soakOver((server, spec) => connectGrpc(server.grpcOrigin, spec));

/** 1440p frames at the engine, where a lost buffer shows most. */
export async function soakFrames({ addon, device }: LocalEngine, iterations: number): Promise<Outcome> {
  const cases = separateCases({ height: 1440, width: 2560, resized: 224 }, device).map(({ spec, frame, verify }) => {
    const connection = connectEngine(addon, spec);
    return { connection, target: repeating(connection.prepare([frame]), verify, 16) };
  });
  const read = async () => ({
    rssBytes: process.memoryUsage.rss(),
    poolBytes: sum((await addon.memory()).pools.map((pool) => pool.liveBytes + pool.cachedBytes)),
  });
  const run = await runRounds({ targets: cases.map(({ target }) => target), iterations, inFlight: 2, read });
  for (const { connection } of cases) connection.close();
  await addon.trim(0);
  return { findings: commonFindings(run), readings: run.readings };
}

/** Create, run and destroy over HTTP; then release. */
export function soakCycles({ device }: LocalEngine, cycles: number): Promise<Outcome> {
  const { spec, frame, verify } = chainedCase({ height: 360, width: 640, resized: 224 }, device);
  const request = encodeFrame(inputName(spec), [frame]);
  return Server.with(device, async (server) => {
    const afterCycles = async (from: number, to: number) => {
      for (let cycle = from; cycle < to; cycle++) {
        // A name each, since whatever is kept by name would otherwise be overwritten, not leaked.
        const named = { ...spec, name: `cycle-${cycle}` };
        await server.put(named);
        verify(decodeFrame(await server.request('POST', `/v1/pipelines/${named.name}/run`, request)));
        await server.destroy(named);
      }
      await server.release();
      return { rssBytes: server.rssBytes(), memory: await server.memory() };
    };
    const first = await afterCycles(0, 1);
    const last = await afterCycles(1, cycles);
    const gpuGrowth = gpuBytesOf(last.memory) - gpuBytesOf(first.memory);
    const findings = [
      { what: 'cycles', value: cycles },
      atMost('pools after release, bytes', poolBytesOf(last.memory), 0),
      atMost('RSS over the first cycle, MiB', (last.rssBytes - first.rssBytes) / MIB, 16),
      ...(device === 'gpu' ? [atMost("the driver's GPU memory over the first cycle, MiB", gpuGrowth / MIB, 0)] : []),
    ];
    return { findings };
  });
}
