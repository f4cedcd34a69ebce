import { Batch } from '../batch.js';
import type { StreamQuery } from '../api.js';
import { type Servers, withQuery } from '../servers.js';
import { Connection } from './connection.js';
import { Link, type LinkOptions } from './link.js';

export interface ReadOptions extends LinkOptions, Omit<StreamQuery, 'source' | 'late'> {}

/** What any proxy takes in a URL. */
const MAX_CHECKPOINT_IN_URL = 1024;

const credit = (batches: number) => JSON.stringify({ type: 'credit', batches });

export async function* read(servers: Servers, path: string, options: ReadOptions): AsyncGenerator<Batch, void, void> {
  const { signal, retry_seconds, probe_seconds, on_failure, prefetch = 2, ...query } = options;
  let checkpoint = query.checkpoint ?? '';

  const link = new Link(servers, options, {
    connect() {
      const isLong = checkpoint.length > MAX_CHECKPOINT_IN_URL;
      // Even an empty one has a pipeline without readers say that it has none.
      const target = withQuery(path, { ...query, checkpoint: isLong ? '' : checkpoint });
      const connection = new Connection(servers, servers.url, target, options);
      if (isLong) connection.send(JSON.stringify({ type: 'resume', checkpoint }));
      connection.send(credit(prefetch));
      return connection;
    },
    breaks: (error) => error.checkpoint === undefined,
  });

  try {
    for (let message = await link.receive(); message !== 'end'; message = await link.receive()) {
      link.send(credit(1));
      const outcome = message instanceof Error ? message : new Batch(message);
      checkpoint = outcome.checkpoint as string;
      if (outcome instanceof Batch) yield outcome;
      else await link.reportFailure(outcome);
    }
  } finally {
    link.close();
  }
}
