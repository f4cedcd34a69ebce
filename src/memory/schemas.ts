import { z } from 'zod';

const bytes = z.number().int();
const poolKind = z.enum(['host', 'pinned', 'device']);

const poolSchema = z.object({
  kind: poolKind,
  gpu: z.number().int().optional(),
  live_bytes: bytes.describe('In use'),
  cached_bytes: bytes.describe('Free, and kept for the next call'),
  peak_bytes: bytes,
  limit_bytes: bytes,
});

const ownerSchema = z.object({
  pipeline: z.string(),
  node: z.string().describe('Empty for memory that no operator asked for'),
  operator: z.string(),
  purpose: z.string(),
  kind: poolKind,
  blocks: z.number().int(),
  bytes,
});

export const memoryViewSchema = z.object({
  process: z.object({
    rss_bytes: bytes,
    limit_bytes: bytes.describe("The cgroup's limit, or the machine's memory"),
    host_budget_bytes: bytes.describe('What the host and pinned pools may hold together'),
    native_heap_used_bytes: bytes,
    native_heap_free_bytes: bytes,
    js_heap_used_bytes: bytes,
    js_heap_total_bytes: bytes,
  }),
  pools: z.array(poolSchema),
  owners: z.array(ownerSchema),
  recent_peaks: z
    .array(z.object({ pipeline: z.string(), bytes }))
    .describe('The most that each pipeline has held at once, in the last one to two minutes'),
  gpus: z
    .array(z.object({ index: z.number().int(), used_bytes: bytes, total_bytes: bytes }))
    .describe('As the driver reports it, other processes included'),
  iterations: z.number().int().describe('Calls settled since the process began'),
  active_calls: z.number().int(),
});

const points = z.array(bytes);

export const historyViewSchema = z
  .object({
    step_seconds: z.number().int(),
    process: z.object({ rss_bytes: points, native_heap_used_bytes: points, js_heap_used_bytes: points }),
    pools: z.array(poolSchema.pick({ kind: true, gpu: true }).extend({ live_bytes: points, cached_bytes: points })),
    owners: z
      .array(z.object({ pipeline: z.string(), bytes: points }))
      .describe('The high-water mark of live bytes, for up to 12 pipelines'),
    other_owners_bytes: points,
  })
  .describe('Each list has the highest reading of each step, up to 300 of them, and ends with the present step');

export const releaseViewSchema = z.object({
  released_bytes: bytes.describe('Host and GPU memory given back'),
  pool_bytes: bytes.describe('The part that came from the pools'),
  rss_before_bytes: bytes,
  rss_bytes: bytes,
});

const verdictSchema = z.enum(['clean', 'leaking', 'too_early']);

const trendSchema = z.object({
  name: z.string().describe('`pool:host`, `pool:pinned`, `pool:device:N`, `native_heap`, `js_heap` or `rss`'),
  verdict: verdictSchema,
  bytes: bytes.describe('The latest reading'),
  bytes_per_iteration: z.number().nullable().describe('Null until there are enough readings'),
  seconds_until_limit: z.number().nullable().describe('At the recent pace; null unless it is leaking'),
  observed_iterations: z.number().int(),
  observed_seconds: z.number(),
});

export const leakViewSchema = z.object({
  verdict: verdictSchema,
  orphans: z.array(ownerSchema.extend({ age_seconds: z.number() })).describe('Blocks that outlived their owner'),
  trends: z.array(trendSchema),
  progress: z
    .object({ share: z.number().describe('From 0 to 1'), detail: z.string() })
    .optional()
    .describe('While the trends gather the readings for a first verdict, or for a new one'),
});

export type MemoryView = z.infer<typeof memoryViewSchema>;
export type HistoryView = z.infer<typeof historyViewSchema>;
export type ReleaseView = z.infer<typeof releaseViewSchema>;
export type LeakView = z.infer<typeof leakViewSchema>;
export type TrendView = z.infer<typeof trendSchema>;
export type Verdict = z.infer<typeof verdictSchema>;
