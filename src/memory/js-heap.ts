import { getHeapStatistics, setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';

export interface HeapUsage {
  usedBytes: number;
  totalBytes: number;
  limitBytes: number;
}

/** One thread's JavaScript heap. Asynchronous, since another thread's can only be reached by message. */
export interface JsHeap {
  usage(): Promise<HeapUsage>;
  /** A full collection. */
  collect(): Promise<void>;
  /** Collects, and returns the emptied pages to the system. Several times slower than `collect`. */
  shrink(): Promise<void>;
}

/** The threads beside the main one that run JavaScript. They come and go. */
export interface OtherThreads {
  heaps(): JsHeap[];
  /** Ends those that have no work. */
  stopIdle(): Promise<void>;
}

let gc: (() => void) | undefined;

async function collect(): Promise<void> {
  if (!gc) {
    // The flag only reaches contexts made after it is set.
    setFlagsFromString('--expose-gc');
    gc = runInNewContext('gc') as () => void;
  }
  gc();
}

async function shrink(): Promise<void> {
  await collect();
  if (!process.features.inspector) return;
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

async function usage(): Promise<HeapUsage> {
  const heap = getHeapStatistics();
  return { usedBytes: heap.used_heap_size, totalBytes: heap.total_heap_size, limitBytes: heap.heap_size_limit };
}

export const ownHeap: JsHeap = { usage, collect, shrink };

export async function totalUsage(heaps: readonly JsHeap[]): Promise<HeapUsage> {
  const usages = await Promise.all(heaps.map((heap) => heap.usage()));
  const sum = (key: keyof HeapUsage) => usages.reduce((total, each) => total + each[key], 0);
  return { usedBytes: sum('usedBytes'), totalBytes: sum('totalBytes'), limitBytes: sum('limitBytes') };
}
