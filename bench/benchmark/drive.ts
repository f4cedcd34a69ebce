import type { Call, Connection } from '../transports/connection.js';
import { batchesOf, type Workload } from './workloads.js';

export interface Load {
  seconds: number;
  /** Calls that one connection keeps under way. */
  inFlight: number;
}

const WARM_UP_SECONDS = 0.4;

/** Repeats the calls in turn, and gives each one's milliseconds. Calls under way at the deadline are awaited. */
async function drive(calls: Call[], { seconds, inFlight }: Load): Promise<number[]> {
  const deadline = performance.now() + seconds * 1000;
  const times: number[] = [];
  const lane = async () => {
    // Whole rounds only, so that every input weighs the same.
    do {
      for (const call of calls) {
        const began = performance.now();
        await call();
        times.push(performance.now() - began);
      }
    } while (performance.now() < deadline);
  };
  await Promise.all(Array.from({ length: inFlight }, lane));
  return times;
}

/** Warms the connection up, and gives the run to be timed. */
export async function warmedUp(
  connection: Connection,
  workload: Workload,
  load: Load,
): Promise<() => Promise<number[]>> {
  const calls = batchesOf(workload).map((batch) => connection.prepare(batch));
  // The first call readies the device, which can outlast the whole warm-up.
  await calls[0]?.();
  await drive(calls, { ...load, seconds: Math.min(load.seconds, WARM_UP_SECONDS) });
  return () => drive(calls, load);
}
