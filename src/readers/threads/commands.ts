import type { MessagePort } from 'node:worker_threads';
import type { LatencyCells } from '../../latency.js';
import type { CounterCells } from '../counters.js';
import type { FeedRequest, ReaderProgram } from '../program.js';

/** The readers of one version of a pipeline. It is plain data, so it can be posted to a thread. */
export interface Readers {
  program: ReaderProgram;
  counters: CounterCells;
  latency: LatencyCells;
}

/** What the main thread asks of a reader thread. `pipeline` stays open until the reply. */
export type Command =
  /** Lists the files and tries a few. The reply is a `PlainProblem`, or null. */
  | { type: 'check'; pipeline: number; readers: Readers }
  /** The reply is a `Census`, or a `PlainProblem`. Without a stream to ask about, nobody waits for it. */
  | { type: 'index'; pipeline: number; readers: Readers; stream?: FeedRequest }
  /** The reply comes when the port has closed, and the feed has freed all that it held. */
  | { type: 'feed'; pipeline: number; readers: Readers; port: MessagePort }
  /** Frees the dataset, once no feed holds it. */
  | { type: 'drop'; pipeline: number };
