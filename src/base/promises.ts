import { setImmediate } from 'node:timers/promises';

/** Node's timers take no more. */
export const LONGEST_TIMEOUT_MS = 2 ** 31 - 1;

const TIME_SLICE_MS = 5;
let sliceEnd = 0;

/** For a long loop to await, so that the other pipelines of its thread get their turns. */
export function yieldIfDue(): Promise<unknown> | undefined {
  if (performance.now() < sliceEnd) return undefined;
  return setImmediate().then(() => (sliceEnd = performance.now() + TIME_SLICE_MS));
}

/** Stands in for `Promise.withResolvers`, which Node 20 lacks. */
export function withResolvers<T = void>(): { promise: Promise<T>; resolve: (value: T) => void } {
  let resolve!: (value: T) => void;
  const promise = new Promise<T>((settle) => (resolve = settle));
  return { promise, resolve };
}

/** Gives a function that starts each task once those before it have settled. An abort takes a waiting task out of line. */
export function oneAtATime(): <T>(task: () => Promise<T> | T, signal?: AbortSignal) => Promise<T> {
  const line = new Set<ReturnType<typeof withResolvers<void>>>();
  const callFirst = () => line.values().next().value?.resolve();
  return async (task, signal) => {
    const turn = withResolvers();
    line.add(turn);
    callFirst();
    try {
      await (signal ? unlessAborted(signal, turn.promise) : turn.promise);
      return await task();
    } finally {
      line.delete(turn);
      callFirst();
    }
  };
}

/** As `Promise.all`, but it waits for every task, and after a failure lets `undo` give back what the others made. */
export async function allOrUndo<T>(tasks: Promise<T>[], undo?: (made: T[]) => void): Promise<T[]> {
  const settled = await Promise.allSettled(tasks);
  const made = settled.flatMap((task) => (task.status === 'fulfilled' ? [task.value] : []));
  const failure = settled.find((task) => task.status === 'rejected');
  if (!failure) return made;
  undo?.(made);
  throw failure.reason;
}

/** Whether `work` resolves within that time. It goes on either way. */
export async function endsWithin(ms: number, work: Promise<unknown>): Promise<boolean> {
  let timer: NodeJS.Timeout | undefined;
  const late = new Promise<boolean>((resolve) => (timer = setTimeout(resolve, ms, false)));
  return Promise.race([work.then(() => true), late]).finally(() => clearTimeout(timer));
}

/** Stops waiting for `work` on an abort, and throws the signal's reason. */
export function unlessAborted<T>(signal: AbortSignal, work: Promise<T> | T): Promise<T> {
  return new Promise((resolve, reject) => {
    const stop = () => reject(signal.reason as Error);
    void Promise.resolve(work)
      .then(resolve, reject)
      .finally(() => signal.removeEventListener('abort', stop));
    if (signal.aborted) stop();
    else signal.addEventListener('abort', stop);
  });
}

/** For a step that may hold up the event loop. It then waits as long again, so that no other call meets two such steps. */
export async function thenRest<T>(step: () => T): Promise<T> {
  const NOTICEABLE_MS = 5;
  const startedAt = performance.now();
  const result = step();
  const ms = performance.now() - startedAt;
  if (ms > NOTICEABLE_MS) await new Promise((resolve) => setTimeout(resolve, ms));
  return result;
}
