import type { Batch } from '../batch.js';
import { type BatchOptions, metadataOf, withinTime } from '../batch-options.js';
import { HeadraceError, isPassing } from '../errors.js';
import type { StreamQuery } from '../api.js';
import { type Input, type Inputs, isBare } from '../inputs.js';
import { checkBounds } from '../options.js';
import type { CallOptions } from '../servers.js';
import type { Channels } from './channels.js';
import type { LinkOptions } from './link.js';
import { Window } from './window.js';

export interface MapOptions extends BatchOptions, Omit<LinkOptions, 'prefetch'>, Pick<StreamQuery, 'device'> {
  /** The most batches that are under way or waiting, ahead of the loop. 8 by default. */
  in_flight?: number;
  /** Makes random results repeatable. Batch n gets this seed plus n. */
  seed?: number | bigint;
}

export interface StreamOptions extends Omit<MapOptions, 'in_flight'>, Pick<LinkOptions, 'prefetch'> {}

/** Whether it is about one batch, where any other error would meet every batch. */
const isOfBatch = (error: unknown): error is HeadraceError =>
  error instanceof HeadraceError &&
  !['unauthorized', 'forbidden', 'pipeline_not_found', 'no_gpu', 'bad_response'].includes(error.code) &&
  !isPassing(error);

/** @param path The pipeline's. */
export async function* map(
  channels: Channels,
  path: string,
  source: Iterable<Inputs> | AsyncIterable<Inputs>,
  options: MapOptions & StreamOptions,
  onlyInput: (options: CallOptions) => Promise<string>,
): AsyncGenerator<Batch, void, void> {
  checkBounds(options);
  const { prefetch = 8, in_flight = prefetch, on_failure, ...ofCalls } = options;
  const { seed, parameters, timeout_seconds, traceparent, ...call } = ofCalls;
  const shared = metadataOf({ parameters, timeout_seconds, traceparent });
  const ended = new AbortController();
  const abort = () => ended.abort(call.signal?.reason);
  const each = { ...call, signal: ended.signal };

  async function* calls(): AsyncGenerator<{ id: string; outcome: Promise<Batch> }> {
    let index = 0n;
    let name: string | undefined;
    for await (const inputs of source) {
      const id = `${index}`;
      const metadata = { ...shared, id, ...(seed !== undefined && { seed: `${BigInt(seed) + index}` }) };
      const named: Record<string, Input> = isBare(inputs) ? { [(name ??= await onlyInput(each))]: inputs } : inputs;
      const frame = await channels.frameOf(named, metadata);
      const outcome = withinTime({ ...each, timeout_seconds }, (signal) =>
        channels.run(path, frame, { ...each, signal }, true),
      );
      // Its failure is for the loop, in its turn.
      outcome.catch(() => undefined);
      yield { id, outcome };
      index++;
    }
  }

  const running = new Window(calls(), in_flight);
  call.signal?.addEventListener('abort', abort);
  try {
    for (let next; (next = await running.first(call.signal));) {
      const { id, outcome } = next;
      const result = await outcome.catch((error: unknown) => {
        if (isOfBatch(error)) return Object.assign(error, { id });
        throw error;
      });
      running.shift();
      if (!(result instanceof Error)) yield result;
      else if (on_failure) await on_failure(result);
      else throw result;
    }
  } finally {
    call.signal?.removeEventListener('abort', abort);
    running.close();
    ended.abort();
  }
}
