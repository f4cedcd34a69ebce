import type { Stats } from '#client';
import { sum } from '../kit/format.js';

const POINTS = 300;
/** The polls that "now" is judged by. */
const RECENT = 5;
/** After a longer pause, as in a hidden tab, lines have a gap. */
const PAUSE_SECONDS = 15;

export type Rates = ReturnType<typeof ratesOver>;

/** What the page has seen of one version of a pipeline. */
export interface History {
  stats: Stats;
  /** The latest readings, oldest first. */
  readings: Stats[];
  recent?: Rates;
  points: { time: number; rates?: Rates }[];
}

/** By the server's clock, which a slow answer does not bend. */
const ageOf = ({ seconds }: Stats) => seconds.busy + seconds.idle;

function quantile(first: Stats, last: Stats, share: number): number | undefined {
  const before = new Map(first.latency.map(({ up_to_seconds, calls }) => [up_to_seconds, calls]));
  const added = last.latency.map(({ up_to_seconds, calls }) => calls - (before.get(up_to_seconds) ?? 0));
  let rank = sum(added) * share;
  for (const [index, calls] of added.entries()) {
    // A bucket is a quarter of an octave wide.
    if (calls > 0 && rank <= calls) return (last.latency[index]?.up_to_seconds ?? 0) * 2 ** ((rank / calls - 1) / 4);
    rank -= calls;
  }
  return undefined;
}

/** Counters become amounts a second, and depths are averaged over all readings but the first. */
function ratesOver(first: Stats, rest: Stats[]) {
  const last = rest.at(-1) ?? first;
  const rate = (read: (stats: Stats) => number | undefined) =>
    ((read(last) ?? 0) - (read(first) ?? 0)) / (ageOf(last) - ageOf(first));
  const mean = (read: (stats: Stats) => number | undefined) => sum(rest.map((stats) => read(stats) ?? 0)) / rest.length;
  const busy = Math.min(
    1,
    rate(({ seconds }) => seconds.busy),
  );
  return {
    samples: rate(({ samples }) => samples),
    failedSamples: rate(({ failed_samples }) => failed_samples),
    calls: rate(({ calls }) => calls),
    busy,
    median: quantile(first, last, 0.5),
    p99: quantile(first, last, 0.99),
    stages: last.stages.map((_, index) => rate(({ stages }) => stages[index]?.seconds)),
    // Polls miss short calls, but the mean depth is at least the share of time with one.
    inEngine: Math.max(
      busy,
      mean(({ queues }) => queues.engine.calls),
    ),
    fed: mean(({ queues }) => sum(queues.fed.map(({ batches }) => batches))),
    unsent: mean(({ queues }) => queues.unsent_answers),
    loaded: mean(({ reader }) => reader?.queues.loaded_batches),
    ready: mean(({ reader }) => reader?.queues.ready_batches),
    consumerWaited: rate(({ reader }) => reader?.seconds.consumer_waited),
    producerBlocked: rate(({ reader }) => reader?.seconds.producer_blocked),
    reading: rate(({ reader }) => reader?.seconds.reading),
    computing: rate(({ reader }) => reader?.seconds.computing),
  };
}

export function extend(history: History | undefined, stats: Stats, time = Date.now() / 1000): History {
  const { readings = [], points = [], stats: previous = stats } = history ?? {};
  const passed = ageOf(stats) - ageOf(previous);
  // Counters start over with a restart or a replacement, and differ between replicas.
  const follows = passed > 0 && passed < PAUSE_SECONDS && stats.calls >= previous.calls;
  const kept = follows ? [...readings.slice(-RECENT), stats] : [stats];
  return {
    stats,
    readings: kept,
    recent: follows ? ratesOver(kept[0] ?? stats, kept.slice(1)) : undefined,
    points: [...points.slice(1 - POINTS), { time, rates: follows ? ratesOver(previous, [stats]) : undefined }],
  };
}
