// The rates between readings of a pipeline's stats. A browser runs it too.
import type { Stats } from '#client';

/** The stats at one moment, apart from their judgement. */
export type Reading = Omit<Stats, 'bottleneck' | 'advice' | 'gpus'>;

export type Load = ReturnType<typeof loadOver>;

export const sum = (values: number[]) => values.reduce((total, value) => total + value, 0);

/** By the server's clock, which a slow response does not bend. */
export const ageOf = ({ seconds }: Reading) => seconds.busy + seconds.idle;

/** Counters start over with a restart or a replacement, and differ between replicas. Rates then mean nothing. */
export const follows = (before: Reading, after: Reading) => ageOf(after) > ageOf(before) && after.calls >= before.calls;

/** Counters become amounts a second since `first`, or without it since the pipeline was loaded. Depths are means. */
export function loadOver(first: Reading | undefined, later: Reading[]) {
  const last = later.at(-1);
  const grown = (read: (stats: Reading) => number | undefined) =>
    ((last && read(last)) ?? 0) - ((first && read(first)) ?? 0);
  const rate = (read: (stats: Reading) => number | undefined) => grown(read) / (grown(ageOf) || 1);
  const mean = (read: (stats: Reading) => number | undefined) =>
    sum(later.map((stats) => read(stats) ?? 0)) / later.length;
  const busySeconds = rate(({ seconds }) => seconds.busy);
  const busy = Math.min(1, busySeconds);
  return {
    samples: rate(({ samples }) => samples),
    failedSamples: rate(({ failed_samples }) => failed_samples),
    calls: rate(({ calls }) => calls),
    failedCalls: rate(({ failed_calls }) => failed_calls),
    busy,
    stages: last?.stages.map((_, index) => rate(({ stages }) => stages[index]?.seconds)) ?? [],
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
    loading: rate(({ reader }) => reader?.seconds.loading),
    retries: rate(({ reader }) => reader?.retries),
    mediaBytes: rate(({ live }) => live?.bytes),
    dropped: rate(({ live }) => live?.dropped),
    skippedFrames: rate(({ live }) => live?.skipped),
  };
}
