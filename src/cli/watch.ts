import { setTimeout as sleep } from 'node:timers/promises';
import type { Client, Pipeline, Stats } from '#client';
import { ageOf, loadOver, sentencesOf, verdictOf } from '../bottleneck.js';
import { duration } from './layout.js';

const POLL_MS = 250;
/** A reader's waits are booked once a second. */
const LEAST_SECONDS = 1.2;
const MOST_SECONDS = 5;
const ENOUGH_CALLS = 8;

/** Watches the stats for a moment, since their own `bottleneck` counts each idle hour since the pipeline was loaded. */
export async function watch(client: Client, pipeline: Pipeline): Promise<{ stats: Stats; advice: string[] }> {
  const began = performance.now();
  const first = await client.stats(pipeline.name);
  if (first.bottleneck === 'none' && first.streams === 0) {
    return { stats: first, advice: ['It has not run since it was loaded. Ask again while it is under load.'] };
  }
  for (const later: Stats[] = []; ;) {
    await sleep(POLL_MS);
    const stats = await client.stats(pipeline.name);
    // Counters start over with a restart or a replacement, and differ between replicas.
    const follows = ageOf(stats) > ageOf(later.at(-1) ?? first) && stats.calls >= (later.at(-1) ?? first).calls;
    later.push(stats);
    const seconds = (performance.now() - began) / 1000;
    if (follows && seconds < LEAST_SECONDS) continue;

    const now = verdictOf(pipeline, stats, loadOver(first, later));
    if (!follows || now.side === 'none') {
      const heading = `${follows ? 'It is idle now. ' : ''}Over the ${duration(ageOf(stats))} since it was loaded:`;
      return { stats, advice: [heading, ...sentencesOf(verdictOf(pipeline, stats))] };
    }
    if (stats.calls - first.calls >= ENOUGH_CALLS || seconds >= MOST_SECONDS) {
      return { stats, advice: [`Over the last ${duration(seconds)}:`, ...sentencesOf(now)] };
    }
  }
}
