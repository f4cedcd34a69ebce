import { z } from 'zod';
import type { Pipeline } from '../engine/pipeline.js';
import type { Readers } from '../readers/threads/reader-threads.js';
import { isReader, sentencesOf, verdictOf } from '../stats/bottleneck.js';
import { Counters } from '../stats/counters.js';
import { latencyView } from '../stats/latency.js';
import { outcomesView } from '../stats/outcomes.js';
import { stepSchema } from './views.js';

const readerStatsSchema = z
  .object({
    bytes: z.object({
      storage: z.int().describe('Fetched from local storage, with what the kernel read ahead'),
      page_cache: z.int().describe('Served from memory by the kernel'),
      remote: z.int(),
    }),
    failures: z.int().describe('Samples and files that could not be read'),
    retries: z.int().describe('Reads and listings that were tried again, because a store or a mount failed'),
    files_to_index: z.int().describe('Still to be counted or checked, while that is under way'),
    decoded_frames: z
      .object({ gpu: z.int(), cpu: z.int() })
      .describe('Of video, with those that only others depend on'),
    queues: z.object({
      loaded_batches: z.int().describe('Read, and waiting for the engine'),
      loaded_bytes: z.int(),
      ready_batches: z.int().describe('Finished, and waiting for credit'),
    }),
    seconds: z.object({
      consumer_waited: z.number().describe('With credit given and no batch ready, summed over streams'),
      producer_blocked: z.number().describe('With every batch ready and no room for another, summed over streams'),
      loading: z.number().describe('Wall time in which the readers were listing, reading or decoding'),
      reading: z.number().describe('Waiting for samples, summed over batches'),
      computing: z.number().describe('In the engine, summed over batches'),
    }),
  })
  .describe('For a pipeline with readers');

function readerStatsView(readers: Readers): z.infer<typeof readerStatsSchema> {
  const counters = new Counters(readers.counters);
  const seconds = {
    consumer_waited: counters.get('consumerWaitMicros') / 1e6,
    producer_blocked: counters.get('producerBlockedMicros') / 1e6,
    loading: counters.get('loadingMicros') / 1e6,
    reading: counters.get('readWaitMicros') / 1e6,
    computing: counters.get('engineWaitMicros') / 1e6,
  };
  return {
    bytes: {
      storage: counters.get('storageBytes'),
      page_cache: Math.max(0, counters.get('pageCacheBytes')),
      remote: counters.get('remoteBytes'),
    },
    failures: counters.get('failedReads'),
    retries: counters.get('retriedReads'),
    files_to_index: counters.get('filesToIndex'),
    decoded_frames: { gpu: counters.get('framesOnGpu'), cpu: counters.get('framesOnCpu') },
    queues: {
      loaded_batches: counters.get('loadedBatches'),
      loaded_bytes: counters.get('loadedBytes'),
      ready_batches: counters.get('readyBatches'),
    },
    seconds,
  };
}

const liveStatsSchema = z
  .object({
    bytes: z.int().describe('Of media, from clients and sources'),
    decoded_frames: z.object({ gpu: z.int(), cpu: z.int() }).describe('Of video'),
    dropped: z.int().describe('Samples that made way for newer ones'),
    skipped: z.int().describe('Frames that were damaged, came before a key frame, or were passed over to catch up'),
    reconnects: z.int(),
    sources_away: z.int().describe('Sources that are being tried again just now'),
  })
  .describe('For a pipeline with a live input');

function liveStatsView(counters: Counters): z.infer<typeof liveStatsSchema> {
  return {
    bytes: counters.get('mediaBytes'),
    decoded_frames: { gpu: counters.get('framesOnGpu'), cpu: counters.get('framesOnCpu') },
    dropped: counters.get('droppedSamples'),
    skipped: counters.get('skippedFrames'),
    reconnects: counters.get('reconnects'),
    sources_away: counters.get('sourcesAway'),
  };
}

export const depthSchema = z.object({ input: z.string(), batches: z.int(), bytes: z.int() });

export const statsViewSchema = z
  .object({
    calls: z.int().describe('Requests, and batches of readers or live media, that have ended'),
    failed_calls: z.int().describe('At any step, also before they reached the engine'),
    samples: z.int(),
    failed_samples: z.int().describe('With those that readers could not read'),
    last_failure: z
      .object({
        code: z.string(),
        detail: z.string(),
        seconds_ago: z.number(),
        is_last_call: z.boolean().describe('Whether the latest call failed. One that its client left does not count'),
        has_recovered: z.boolean().describe('Whether a batch has run without a bad sample since then'),
      })
      .optional()
      .describe('Of a call, or of a sample that was skipped'),
    launches: z.int(),
    streams: z.int(),
    seconds: z.object({
      busy: z.number().describe('Wall time with a call under way'),
      idle: z.number().describe('Wall time with none'),
      waiting: z.number().describe('Waiting for a thread, summed over calls'),
      planning: z.number().describe('Working out shapes, summed over calls'),
    }),
    latency: z
      .array(z.object({ up_to_seconds: z.number(), calls: z.int() }))
      .describe(
        "Calls by their time in the engine, waiting included, and a reader's batches with their wait for samples: the buckets that have any, four to an octave",
      ),
    stages: z
      .array(stepSchema.extend({ seconds: z.number() }))
      .describe('The first step of the readers has `reader.seconds.loading`'),
    queues: z.object({
      fed: z.array(depthSchema),
      engine: z.object({ calls: z.int(), bytes: z.int() }),
      unsent_answers: z.int().describe('Ready, and waiting for the clients of streams to read'),
    }),
    reader: readerStatsSchema.optional(),
    live: liveStatsSchema.optional(),
    gpus: z
      .array(z.object({ index: z.int(), compute: z.number(), decoders: z.number() }))
      .describe('How busy each is just now, from 0 to 1, with all its processes'),
    bottleneck: z.enum(['none', 'producer', 'engine', 'consumer', 'failures']),
    advice: z.string().describe('The bottleneck in words, and what to try'),
  })
  .meta({ id: 'Stats', description: 'Counted since the pipeline was last created or replaced' });

type StatsView = Omit<z.infer<typeof statsViewSchema>, 'gpus'>;

export function statsView(pipeline: Pipeline): StatsView {
  const stats = pipeline.stats();
  const unsent = [...pipeline.streams].reduce((sum, stream) => sum + stream.unsentAnswers, 0);
  const { spec, version } = pipeline.current;
  const reader = version.readers && readerStatsView(version.readers);
  const stages = version.plan.steps.map((step, i) => ({ ...step, seconds: stats.stepSeconds[i] ?? 0 }));
  const firstReader = stages.find(isReader);
  if (firstReader && reader) firstReader.seconds += reader.seconds.loading;
  const counts = {
    ...outcomesView(version.outcomes),
    // What could not be read never reaches the engine.
    samples: stats.samples + (reader?.failures ?? 0),
    failed_samples: stats.failedSamples + (reader?.failures ?? 0),
    launches: stats.launches,
    streams: pipeline.streams.size,
    seconds: {
      busy: stats.busySeconds,
      idle: stats.idleSeconds,
      waiting: stats.waitSeconds,
      planning: stats.planSeconds,
    },
    latency: latencyView(version.latency),
    stages,
    queues: {
      fed: pipeline.fed.depths(),
      engine: { calls: stats.queuedCalls, bytes: stats.queuedBytes },
      unsent_answers: unsent,
    },
    reader,
    live: version.live && liveStatsView(new Counters(version.live.counters)),
  };
  const verdict = verdictOf({ plan: version.plan, num_threads: spec.num_threads }, counts);
  return { ...counts, bottleneck: verdict.side, advice: sentencesOf(verdict).join(' ') };
}
