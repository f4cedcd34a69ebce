// The parts that go through a shipped client, which runs in a process of its own so that its RSS can be judged too.
import { spawn } from 'node:child_process';
import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';
import { under } from '../support/findings.js';
import { decodeFrame, encodeFrame } from '../support/frames.js';
import { benchFile, withClient } from '../support/python.js';
import { Server, statusBytes } from '../support/server.js';
import { inputName } from '../support/spec.js';
import type { LocalEngine } from '../transports/engine.js';
import { type Outcome, smallCases, soakSmallCalls } from './parts.js';
import { growthOf, type Target, WARM_UP_ROUNDS } from './rounds.js';

/** A line to the client, which answers with a line once every output has equalled `expected`. Bytes are in base64. */
export interface Order {
  name: string;
  frame: string;
  shape: number[];
  expected: string;
  times: number;
  in_flight: number;
}

/** Half of malloc's smallest block, as in the leak report. Over 200,000 calls, RSS wanders too much to show less. */
const MOST_SLOPE = 16;

const base64 = (bytes: Uint8Array) => Buffer.from(bytes).toString('base64');

function soakClient({ device }: LocalEngine, iterations: number, program: string, args: string[]): Promise<Outcome> {
  return Server.with(device, async (server) => {
    const child = spawn(program, [...args, server.origin], {
      env: { ...process.env, ...withClient },
      stdio: ['pipe', 'pipe', 'inherit'],
    });
    child.once('error', (error) => child.stdout.destroy(error));
    // A client that has ended is reported by its missing answer.
    child.stdin.on('error', () => undefined);
    const lines = createInterface(child.stdout)[Symbol.asyncIterator]();
    try {
      const targets: Target[] = [];
      for (const { spec, frame, verify } of smallCases(device)) {
        await server.put(spec);
        const request = encodeFrame(inputName(spec), [frame]);
        const output = decodeFrame(await server.request('POST', `/v1/pipelines/${spec.name}/run`, request));
        verify(output);
        const call = {
          name: spec.name,
          frame: base64(frame.data),
          shape: [...frame.shape],
          expected: base64(output.data),
        };
        targets.push(async (times, in_flight) => {
          child.stdin.write(`${JSON.stringify({ ...call, times, in_flight } satisfies Order)}\n`);
          if ((await lines.next()).done) throw new Error(`the client failed on ${spec.name}`);
        });
      }
      const readClient = () => statusBytes(child, 'VmRSS');
      const { findings, readings } = await soakSmallCalls(server, { targets, iterations, readClient }, MOST_SLOPE);
      const { rssGrowth, rssSlope } = growthOf(
        readings.slice(WARM_UP_ROUNDS - 1).map((each) => ({ ...each, rssBytes: each.clientRssBytes ?? NaN })),
      );
      findings.push(
        { what: "the client's RSS growth after warm-up, MiB", value: rssGrowth / 2 ** 20 },
        under("the client's RSS slope after warm-up, bytes an iteration", rssSlope, MOST_SLOPE),
      );
      return { findings, readings };
    } finally {
      child.kill();
    }
  });
}

export const soakPython = (engine: LocalEngine, iterations: number, python: string) =>
  soakClient(engine, iterations, python, ['-B', benchFile('soak/python_client.py')]);

export const soakTypeScript = (engine: LocalEngine, iterations: number) =>
  soakClient(engine, iterations, process.execPath, [fileURLToPath(new URL('typescript-client.js', import.meta.url))]);
