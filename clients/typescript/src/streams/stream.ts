import { Batch } from '../batch.js';
import { HeadraceError, isPassing } from '../errors.js';
import type { StreamQuery } from '../generated/api.js';
import { type Frame, frameOf, type Inputs, isBare } from '../inputs.js';
import { type CallOptions, type Servers, withQuery } from '../servers.js';
import { Connection, type ConnectionOptions, type Message } from './connection.js';
import { checkCount, reportFailure } from './options.js';
import { Window } from './window.js';

export interface StreamOptions extends ConnectionOptions, Pick<StreamQuery, 'device'> {
  /** The most batches that are taken from the source and sent ahead of the loop. 4 by default. */
  prefetch?: number;
  /** Makes random results repeatable. Batch n gets this seed plus n. */
  seed?: number | bigint;
}

export async function* stream(
  servers: Servers,
  path: string,
  source: Iterable<Inputs> | AsyncIterable<Inputs>,
  options: StreamOptions,
  onlyInput: (options: CallOptions) => Promise<string>,
): AsyncGenerator<Batch, void, void> {
  const { prefetch = 4, seed, device } = options;
  checkCount('prefetch', prefetch);
  const patience = servers.patience(options);
  let connection: Connection | undefined;

  async function* frames(): AsyncGenerator<Frame> {
    let index = 0n;
    let name: string | undefined;
    for await (const inputs of source) {
      const metadata = { id: `${index}`, ...(seed !== undefined && { seed: `${BigInt(seed) + index}` }) };
      yield frameOf(isBare(inputs) ? { [(name ??= await onlyInput(options))]: inputs } : inputs, metadata);
      index++;
    }
  }
  const unanswered = new Window(frames(), prefetch, (frame) => connection?.send(frame));

  const next = async (): Promise<Message> => {
    for (;;) {
      if (!connection) {
        connection = new Connection(servers, withQuery(path, { device }), options);
        for (const frame of unanswered.items) connection.send(frame);
      }
      try {
        const message = await connection.receive();
        if (isPassing(message)) throw message;
        patience.reset();
        return message;
      } catch (error) {
        if (!isPassing(error)) throw error;
        connection.drop();
        servers.leave(connection.url);
        connection = undefined;
        await patience.after(error);
      }
    }
  };

  try {
    while (await unanswered.hasNext(options.signal)) {
      const message = await next();
      unanswered.shift();
      if (message instanceof HeadraceError) await reportFailure(message, options);
      else if (message !== 'end') yield new Batch(message);
    }
  } finally {
    unanswered.close();
    connection?.drop();
  }
}
