import { setTimeout as sleep } from 'node:timers/promises';
import type { Informer, V1ConfigMap } from '@kubernetes/client-node';
import { messageOf } from '../../errors.js';
import { withResolvers } from '../../promises.js';
import type { Log } from '../spec-store.js';

const FIRST_PAUSE_MS = 250;
const LONGEST_PAUSE_MS = 5000;
/** A connection can die without a sign, so none is trusted for longer. */
const RELIST_MS = 300_000;
const LATE_STOP_MS = 10_000;

/** Runs an informer until it is due for renewal, or gives why it broke. */
async function run(informer: Informer<V1ConfigMap>, signal: AbortSignal): Promise<unknown> {
  const { promise: ended, resolve: end } = withResolvers<unknown>();
  const renew = () => end(undefined);
  const timer = setTimeout(renew, RELIST_MS).unref();
  signal.addEventListener('abort', renew);
  let connections = 0;
  // Left alone, it reconnects without any pause.
  informer.on('connect', () => void (++connections > 1 && end('The API server ended the watch.')));
  informer.on('error', end);
  const started = informer.start().catch(end);

  const fault = await ended;
  clearTimeout(timer);
  signal.removeEventListener('abort', renew);
  // `stop` misses a watch that is still being opened.
  const stop = () => void informer.stop();
  stop();
  void started.then(stop);
  setTimeout(stop, LATE_STOP_MS).unref();
  return fault;
}

/** Runs one informer after another. Each begins with a full list, which makes up for whatever was missed. */
export async function keepWatching(next: () => Informer<V1ConfigMap>, log: Log, signal: AbortSignal): Promise<void> {
  for (let pause = FIRST_PAUSE_MS; !signal.aborted; pause = Math.min(2 * pause, LONGEST_PAUSE_MS)) {
    const began = performance.now();
    const fault = await run(next(), signal);
    if (fault) log.warn({ reason: messageOf(fault) }, 'The watch of stored pipelines broke, and will start again');
    if (performance.now() - began > 2 * LONGEST_PAUSE_MS) pause = FIRST_PAUSE_MS;
    // At random, so that replicas do not all come back at once.
    await sleep(pause * (0.5 + Math.random() / 2), undefined, { ref: false });
  }
}
