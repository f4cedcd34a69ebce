import { robustSlope } from '#src/memory/trends.js';
import type { Call } from '../transports/connection.js';
import type { Case } from './cases.js';

export interface Reading {
  iterations: number;
  rssBytes: number;
  /** Live and cached, over all pools. */
  poolBytes: number;
  /** Of a shipped client, in its own process. */
  clientRssBytes?: number;
}

/** Makes so many calls to one pipeline, and checks their outputs. */
export type Target = (times: number, inFlight: number) => Promise<void>;

export interface Rounds {
  targets: Target[];
  /** Over all targets. */
  iterations: number;
  inFlight: number;
  read: () => Promise<Omit<Reading, 'iterations'>>;
}

const ROUNDS = 50;
export const WARM_UP_ROUNDS = 10;

export function repeating(call: Call, verify: Case['verify'], verifyEvery = 1): Target {
  return async (times, inFlight) => {
    let started = 0;
    const lane = async () => {
      while (started < times) await call(started++ % verifyEvery === 0 ? verify : undefined);
    };
    await Promise.all(Array.from({ length: inFlight }, lane));
  };
}

/**
 * Runs the targets in turn, round after round, and reads memory between rounds. Nothing is released or
 * collected for a reading: that would hide growth that a server left alone shows.
 */
export async function runRounds({ targets, iterations, inFlight, read }: Rounds) {
  const times = Math.ceil(iterations / ROUNDS / targets.length);
  const began = performance.now();
  const readings: Reading[] = [];
  for (let round = 1; round <= ROUNDS; round++) {
    // A pool's size follows the most calls that ever overlapped, which is chance. Twice the load settles it.
    const depth = round <= WARM_UP_ROUNDS ? 2 * inFlight : inFlight;
    for (const target of targets) await target(times, depth);
    const reading = { iterations: round * times * targets.length, ...(await read()) };
    readings.push(reading);
    console.error(`  ${reading.iterations}: RSS ${reading.rssBytes / 1024} KiB, pools ${reading.poolBytes} bytes`);
  }
  return {
    iterations: ROUNDS * times * targets.length,
    seconds: (performance.now() - began) / 1000,
    readings,
    ...growthOf(readings.slice(WARM_UP_ROUNDS - 1)),
  };
}

export function growthOf(readings: Reading[]) {
  const pools = readings.map(({ poolBytes }) => poolBytes);
  return {
    poolGrowth: Math.max(...pools) - (pools[0] ?? NaN),
    rssGrowth: (readings.at(-1)?.rssBytes ?? NaN) - (readings[0]?.rssBytes ?? NaN),
    rssSlope: robustSlope(readings.map(({ iterations, rssBytes }) => ({ iterations, bytes: rssBytes }))),
  };
}
