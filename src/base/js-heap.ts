import { availableParallelism } from 'node:os';
import { getHeapStatistics, setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';

export interface HeapUsage {
  usedBytes: number;
  totalBytes: number;
  limitBytes: number;
}

/** `collect` is a full collection. `shrink` also returns the emptied pages to the system, and is several times slower. */
export type Cleaning = 'collect' | 'shrink';

/** One thread's JavaScript heap. Asynchronous, since another thread's can only be reached by message. */
export interface JsHeap {
  usage(after?: Cleaning): Promise<HeapUsage>;
}

/** The threads beside the main one that run JavaScript. They come and go. */
export interface OtherThreads {
  heaps(): JsHeap[];
  /** Ends those that have no work. */
  stopIdle(): Promise<void>;
}

let gc: (() => void) | undefined;

function collect(): void {
  if (!gc) {
    // The flag only reaches contexts made after it is set.
    setFlagsFromString('--expose-gc');
    gc = runInNewContext('gc') as () => void;
  }
  gc();
}

async function shrink(): Promise<void> {
  // `gc()` keeps the young generation at its largest size. This is the one way from JavaScript to V8's
  // low-memory collection, which does not. The session is in-process: no port opens.
  const { Session } = await import('node:inspector/promises');
  const session = new Session();
  session.connect();
  try {
    await session.post('HeapProfiler.collectGarbage');
  } finally {
    // V8 still holds the session's lock while it delivers the answer.
    await new Promise(setImmediate);
    session.disconnect();
  }
}

async function usage(after?: Cleaning): Promise<HeapUsage> {
  if (after) collect();
  if (after === 'shrink' && process.features.inspector) await shrink();
  const heap = getHeapStatistics();
  return { usedBytes: heap.used_heap_size, totalBytes: heap.total_heap_size, limitBytes: heap.heap_size_limit };
}

export const ownHeap: JsHeap = { usage };

const FEW_CORES = 4;

/** For a process that is a server. It holds for all of its threads. */
export function tuneCollector(): void {
  // Left alone, V8 lets garbage grow a heap to four times what is live, and that lies outside the budget.
  setFlagsFromString('--heap-growing-percent=50');
  // V8's helper threads have the main thread's priority. With few cores, a reader's garbage would keep it waiting.
  if (availableParallelism() <= FEW_CORES) setFlagsFromString('--no-parallel-scavenge');
}
