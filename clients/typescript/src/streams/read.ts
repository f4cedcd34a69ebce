import { Batch } from '../batch.js';
import { HeadraceError, isPassing } from '../errors.js';
import type { StreamQuery } from '../generated/api.js';
import { type Servers, withQuery } from '../servers.js';
import { Connection, type ConnectionOptions, type Message } from './connection.js';
import { checkCount, reportFailure } from './options.js';

export interface ReadOptions extends ConnectionOptions, StreamQuery {
  /** The most batches that are received ahead of the loop. 2 by default. */
  prefetch?: number;
}

const credit = (batches: number) => JSON.stringify({ type: 'credit', batches });

export async function* read(servers: Servers, path: string, options: ReadOptions): AsyncGenerator<Batch, void, void> {
  const { signal, retry_seconds, probe_seconds, on_failure, prefetch = 2, checkpoint: start, ...query } = options;
  checkCount('prefetch', prefetch);
  const patience = servers.patience(options);
  let checkpoint = start;
  let connection: Connection | undefined;

  const connect = () => {
    // With `epochs`, a pipeline that has no readers refuses the stream.
    const opened = new Connection(servers, withQuery(path, query), options);
    // As a message, since a checkpoint can be too long for a URL.
    if (checkpoint) opened.send(JSON.stringify({ type: 'resume', checkpoint }));
    opened.send(credit(prefetch));
    return opened;
  };

  const next = async (): Promise<Message> => {
    for (;;) {
      connection ??= connect();
      try {
        const message = await connection.receive();
        if (message instanceof HeadraceError && message.checkpoint === undefined) throw message;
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
    for (let message = await next(); message !== 'end'; message = await next()) {
      connection?.send(credit(1));
      const outcome = message instanceof HeadraceError ? message : new Batch(message);
      checkpoint = outcome.checkpoint;
      if (outcome instanceof Batch) yield outcome;
      else await reportFailure(outcome, options);
    }
  } finally {
    connection?.drop();
  }
}
