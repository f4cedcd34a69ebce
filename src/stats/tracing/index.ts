// Turns tracing on, by OpenTelemetry's standard variables. Without an endpoint, no part of the SDK is loaded.
import { getEnvironmentData, setEnvironmentData } from 'node:worker_threads';
import { endsWithin } from '../../base/promises.js';
import type { JsHeap } from '../../base/js-heap.js';
import { notes, tellMainThread, WorkerThread } from '../../base/worker-thread.js';
import { messageOf } from '../../errors/problem.js';
import { listOf } from '../../errors/wording.js';
import { type EndedTrace, type Protocol, PROTOCOLS, type Sample } from './contract.js';

const TOPIC = 'headrace.tracing';
/** Beyond so many calls on their way to the exporter's thread, further ones are dropped. */
const MOST_WAITING = 1024;
/** Waking that thread costs more than a call's spans do, so calls gather, until either of these is reached. */
const GATHER = { ms: 1000, calls: 64 };
/** How long a shutdown waits for the receiver. */
const FLUSH_MS = 3000;
/** After a full collection V8 compiles the exporter's code again, which triples the cost of a span while it lasts. */
const BETWEEN_COLLECTIONS_MS = 300_000;

/** `waiting` counts those calls, over all threads. */
async function tracerFor(waiting: Int32Array): Promise<{ sample: Sample; send(call: EndedTrace): void }> {
  const send = (call: EndedTrace) => {
    if (Atomics.load(waiting, 0) >= MOST_WAITING) return;
    Atomics.add(waiting, 0, 1);
    tellMainThread(TOPIC, call);
  };
  return { sample: (await import('./sampler.js')).createSample(), send };
}

/** A thread that starts while tracing is on inherits it. */
const inherited = getEnvironmentData(TOPIC) as Int32Array | undefined;

/** This thread's, while tracing is on. */
export let tracer = inherited && (await tracerFor(inherited));

/** Undefined where tracing is off. It throws where the SDK would quietly fall back to another address. */
export function protocolIn(env: NodeJS.ProcessEnv): Protocol | undefined {
  const read = (name: string) => env[`OTEL_${name}`]?.trim() || undefined;
  const otlp = (name: string) => read(`EXPORTER_OTLP_TRACES_${name}`) ?? read(`EXPORTER_OTLP_${name}`);
  const [endpoint, asked = PROTOCOLS[0]] = [otlp('ENDPOINT'), otlp('PROTOCOL')];
  const isWanted = /\botlp\b/.test(read('TRACES_EXPORTER') ?? 'otlp') && read('SDK_DISABLED')?.toLowerCase() !== 'true';
  if (endpoint === undefined || !isWanted) return undefined;
  const protocol = PROTOCOLS.find((known) => known === asked);
  if (!protocol) throw new Error(`OTEL_EXPORTER_OTLP_PROTOCOL must be one of ${listOf([...PROTOCOLS])}.`);
  if (protocol === 'grpc' || (/^https?:\/\//i.test(endpoint) && URL.canParse(endpoint))) return protocol;
  throw new Error('OTEL_EXPORTER_OTLP_ENDPOINT must be a URL such as http://collector:4318.');
}

export interface Tracing {
  heap: JsHeap;
  /** Exports what is left. No call may be under way. */
  stop(): Promise<void>;
}

/** In between, it gives the use after the last collection, since growing garbage would look like a leak. */
export function seldomCollected(heap: JsHeap, now = () => performance.now()): JsHeap {
  let last: { at: number; usedBytes: number } | undefined;
  return {
    async usage(after) {
      if (last && (after === undefined || (after === 'collect' && now() - last.at < BETWEEN_COLLECTIONS_MS))) {
        const [{ usedBytes }, usage] = [last, await heap.usage()];
        return { ...usage, usedBytes: Math.min(usedBytes, usage.usedBytes) };
      }
      const usage = await heap.usage(after);
      if (after) last = { at: now(), usedBytes: usage.usedBytes };
      return usage;
    },
  };
}

type Log = Record<'info' | 'warn' | 'error', (fields: object, message: string) => void>;

/** It must come before other threads start. A platform may set the variables for all its pods, so wrong ones stop no server. */
export async function startTracing(log: Log): Promise<Tracing | undefined> {
  const waiting = new Int32Array(new SharedArrayBuffer(4));
  let protocol: Protocol | undefined;
  try {
    protocol = protocolIn(process.env);
    if (!protocol) return undefined;
    tracer = await tracerFor(waiting);
  } catch (error) {
    return void log.error({ reason: messageOf(error) }, 'Tracing is off');
  }
  const exporter = new WorkerThread<EndedTrace[] | 'flush', string>({
    entry: 'stats/tracing/exporter.js',
    data: protocol,
    youngGenerationMib: 6,
    onEvent: (reason) => log.warn({ reason }, 'Tracing has a fault'),
    onCrash: (err) => log.error({ err }, 'The thread that exports traces died'),
  });
  const gathered: EndedTrace[] = [];
  const gatherMs = Math.min(GATHER.ms, Number(process.env.OTEL_BSP_SCHEDULE_DELAY) || Infinity);
  let timer: NodeJS.Timeout | undefined;
  const passOn = async (calls = gathered.splice(0)) => {
    timer = void clearTimeout(timer);
    await exporter.send(calls);
    Atomics.sub(waiting, 0, calls.length);
  };
  const gather = (call: EndedTrace) => {
    if (gathered.push(call) >= GATHER.calls) void passOn();
    else timer ??= setTimeout(() => void passOn(), gatherMs).unref();
  };
  // Its start would otherwise count against the time for a flush.
  await passOn();
  notes.on(TOPIC, gather);
  setEnvironmentData(TOPIC, waiting);
  log.info({ protocol }, 'Tracing is on');
  return {
    heap: seldomCollected(exporter),
    async stop() {
      tracer = undefined;
      setEnvironmentData(TOPIC, undefined);
      notes.off(TOPIC, gather);
      const flushed = Promise.all([passOn(), exporter.send('flush')]);
      if (!(await endsWithin(FLUSH_MS, flushed))) log.warn({}, 'The last spans could not be exported');
      await exporter.stop();
    },
  };
}
