import { z } from 'zod';
import { Counters } from '../../readers/counters.js';
import type { Readers } from '../../readers/threads/commands.js';

export const readerStatsSchema = z
  .object({
    bytes: z.object({
      storage: z.int().describe('Fetched from local storage, with what the kernel read ahead'),
      page_cache: z.int().describe('Served from memory by the kernel'),
      remote: z.int(),
    }),
    failures: z.int().describe('Samples and files that could not be read'),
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
      reading: z.number().describe('Waiting for samples, summed over batches'),
      computing: z.number().describe('In the engine, summed over batches'),
    }),
  })
  .describe('For a pipeline with readers');

export function readerStatsView(readers: Readers): z.infer<typeof readerStatsSchema> {
  const counters = new Counters(readers.counters);
  const seconds = {
    consumer_waited: counters.get('consumerWaitMicros') / 1e6,
    producer_blocked: counters.get('producerBlockedMicros') / 1e6,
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
