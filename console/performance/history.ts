import type { Pipeline, Stats } from '#client';
import { type Verdict, verdictOf } from '../../src/stats/bottleneck.js';
import { ageOf, follows, loadOver, sum } from '../../src/stats/load.js';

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

function ratesOver(first: Stats, rest: Stats[]) {
  const last = rest.at(-1) ?? first;
  return { ...loadOver(first, rest), median: quantile(first, last, 0.5), p99: quantile(first, last, 0.99) };
}

export const timesOf = ({ points }: History) => points.map(({ time }) => time);

export function lineOf({ points }: History, label: string, key: Exclude<keyof Rates, 'stages'>, colour?: number) {
  return { label, colour, values: points.map(({ rates }) => rates?.[key] ?? null) };
}

/** Undefined until there are two readings. */
export const verdictNow = (pipeline: Pipeline, { stats, recent }: History): Verdict | undefined =>
  recent && verdictOf(pipeline, stats, recent);

export function extend(history: History | undefined, stats: Stats, time = Date.now() / 1000): History {
  const { readings = [], points = [], stats: previous = stats } = history ?? {};
  const isUnbroken = follows(previous, stats) && ageOf(stats) - ageOf(previous) < PAUSE_SECONDS;
  const kept = isUnbroken ? [...readings.slice(-RECENT), stats] : [stats];
  return {
    stats,
    readings: kept,
    recent: isUnbroken ? ratesOver(kept[0] ?? stats, kept.slice(1)) : undefined,
    points: [...points.slice(1 - POINTS), { time, rates: isUnbroken ? ratesOver(previous, [stats]) : undefined }],
  };
}
