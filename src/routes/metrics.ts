import type { FastifyInstance } from 'fastify';
import { Counter, Gauge, Histogram, Registry as Metrics } from 'prom-client';
import type { Pipeline } from '../engine/pipeline.js';
import type { LeakView, MemoryView } from '../memory/schemas.js';
import { callsByTransport } from '../stats/calls.js';
import type { Services } from './services.js';
import { statsView } from './stats-view.js';

type Series = [labels: Record<string, string>, value: number];

/** Metrics made for one scrape from present values, so that a destroyed pipeline's series go with it. */
class Snapshot {
  readonly metrics = new Metrics();

  /** As Prometheus has it, a name that ends in _total is a counter. */
  add(name: string, help: string, series: Series[] | number): void {
    const rows: Series[] = typeof series === 'number' ? [[{}, series]] : series;
    if (rows.length === 0) return;
    const labelNames = [...new Set(rows.flatMap(([labels]) => Object.keys(labels)))];
    const options = { name, help, labelNames, registers: [this.metrics] };
    const metric: Counter = name.endsWith('_total') ? new Counter(options) : new Gauge(options);
    for (const [labels, value] of rows) metric.inc(labels, value);
  }
}

function addPipelines(snapshot: Snapshot, { registry }: Services): void {
  const rowOf = (pipeline: Pipeline, more: Series[0] = {}) => ({
    ...statsView(pipeline),
    labels: { pipeline: pipeline.current.spec.name, ...more },
  });
  const named = registry.list().map((each) => rowOf(each));
  // A pinned revision has series of its own, since a sum would fall when it is unloaded, and a counter must not.
  const pinned = registry.listPinned().map((each) => rowOf(each, { revision: each.current.version.revision ?? '' }));
  const all = [...named, ...pinned];
  const add = (name: string, help: string, read: (stats: (typeof all)[number]) => number | undefined) => {
    const series = all.flatMap((stats): Series[] => {
      const value = read(stats);
      return value === undefined ? [] : [[stats.labels, value]];
    });
    snapshot.add(`headrace_${name}`, help, series);
  };
  snapshot.add('headrace_pipelines', 'Pipelines', named.length);
  snapshot.add('headrace_unloaded_pipelines', 'Stored specs that this server cannot load', registry.unloaded().length);
  add('calls_total', 'Calls settled', (stats) => stats.calls);
  add('failed_calls_total', 'Calls that failed', (stats) => stats.failed_calls);
  add('samples_total', 'Samples processed', (stats) => stats.samples);
  add('failed_samples_total', 'Samples that failed or were skipped', (stats) => stats.failed_samples);
  add('busy_seconds_total', 'Wall time with a call under way', (stats) => stats.seconds.busy);
  add('wait_seconds_total', 'Time that calls waited for a thread', (stats) => stats.seconds.waiting);
  add('queued_calls', 'Calls in the engine', (stats) => stats.queues.engine.calls);
  add('queued_bytes', 'Input bytes of calls in the engine', (stats) => stats.queues.engine.bytes);
  add('fed_batches', 'Batches waiting at inputs', (stats) => stats.queues.fed.reduce((n, q) => n + q.batches, 0));
  add('unsent_answers', 'Answers waiting for the clients of streams', (stats) => stats.queues.unsent_answers);
  add('streams', 'Open streams', (stats) => stats.streams);
  add('reader_storage_bytes_total', 'Bytes that readers had fetched from storage', (s) => s.reader?.bytes.storage);
  add('reader_page_cache_bytes', 'Bytes that the page cache served to readers', (s) => s.reader?.bytes.page_cache);
  add('reader_remote_bytes_total', 'Bytes that readers fetched over the network', (s) => s.reader?.bytes.remote);
  add('reader_failures_total', 'Samples and files that could not be read', (s) => s.reader?.failures);
  add('reader_retries_total', 'Reads and listings that were tried again', (s) => s.reader?.retries);
  add('reader_loaded_bytes', 'Samples that wait for the engine', (s) => s.reader?.queues.loaded_bytes);
  add('reader_ready_batches', 'Batches that wait for their consumers', (s) => s.reader?.queues.ready_batches);
  add(
    'consumer_wait_seconds_total',
    'Time that consumers waited for a batch',
    (s) => s.reader?.seconds.consumer_waited,
  );
  add(
    'producer_blocked_seconds_total',
    'Time that readers waited for consumers',
    (s) => s.reader?.seconds.producer_blocked,
  );
  add('reader_files_to_index', 'Files still to be counted', (s) => s.reader?.files_to_index);
  add('gpu_decoded_frames_total', 'Video frames that the GPU decoded', (s) => (s.reader ?? s.live)?.decoded_frames.gpu);
  add('cpu_decoded_frames_total', 'Video frames that the CPU decoded', (s) => (s.reader ?? s.live)?.decoded_frames.cpu);
  add('live_bytes_total', 'Bytes of live media', (s) => s.live?.bytes);
  add('live_dropped_samples_total', 'Live samples that made way for newer ones', (s) => s.live?.dropped);
  add('live_skipped_frames_total', 'Live frames that were not decoded', (s) => s.live?.skipped);
  add('live_reconnects_total', 'Connections made again to live sources', (s) => s.live?.reconnects);
  add('live_sources_away', 'Live sources that are being tried again', (s) => s.live?.sources_away);
  const stages = all.flatMap(({ labels, stages }) =>
    stages.map(({ op, device, seconds }): Series => [{ ...labels, op, device }, seconds]),
  );
  snapshot.add('headrace_stage_seconds_total', 'Time by operator', stages);
}

/** prom-client cannot take a histogram that is counted elsewhere. No label needs escaping, since names are DNS labels. */
function callMetrics({ registry }: Services): string {
  const [duration, failed] = ['headrace_call_duration_seconds', 'headrace_call_failures_total'];
  const durations = [
    `# HELP ${duration} Calls by their time until the response is ready`,
    `# TYPE ${duration} histogram`,
  ];
  const failures = [`# HELP ${failed} Calls that failed, by their error code`, `# TYPE ${failed} counter`];
  for (const { current, calls: cells } of registry.list()) {
    for (const row of callsByTransport(cells)) {
      const labels = `pipeline="${current.spec.name}",transport="${row.transport}"`;
      for (const { upToSeconds, calls } of row.buckets)
        durations.push(
          `${duration}_bucket{${labels},le="${upToSeconds === Infinity ? '+Inf' : upToSeconds}"} ${calls}`,
        );
      durations.push(`${duration}_sum{${labels}} ${row.seconds}`, `${duration}_count{${labels}} ${row.calls}`);
      for (const { cause, calls } of row.failures) failures.push(`${failed}{${labels},cause="${cause}"} ${calls}`);
    }
  }
  return ['', ...durations, '', ...failures, ''].join('\n');
}

function addMemory(snapshot: Snapshot, { registry }: Services, memory: MemoryView, leaks: LeakView): void {
  const [{ process: own, pools }, { verdict, orphans, trends, progress }] = [memory, leaks];
  for (const field of ['live_bytes', 'cached_bytes', 'peak_bytes', 'limit_bytes'] as const) {
    const series = pools.map((pool): Series => [{ kind: pool.kind, gpu: String(pool.gpu ?? '') }, pool[field]]);
    snapshot.add(`headrace_pool_${field}`, `The pool's ${field.replace('_', ' ')}`, series);
  }
  const peaks = memory.recent_peaks
    .filter(({ pipeline }) => registry.has(pipeline))
    .map(({ pipeline, bytes }): Series => [{ pipeline }, bytes]);
  snapshot.add('headrace_pipeline_peak_bytes', 'The most pool memory held at once, in the last minute or two', peaks);
  const { user, system } = process.cpuUsage();
  snapshot.add('process_cpu_seconds_total', 'User and system CPU time', (user + system) / 1e6);
  snapshot.add('process_start_time_seconds', 'When the process began', Math.round(performance.timeOrigin / 1000));
  snapshot.add('process_resident_memory_bytes', 'Resident memory', own.rss_bytes);
  snapshot.add('headrace_native_heap_bytes', "malloc's bytes in use", own.native_heap_used_bytes);
  snapshot.add('headrace_js_heap_bytes', 'The JavaScript heap in use', own.js_heap_used_bytes);
  snapshot.add('headrace_leaking', "1 where the leak report's verdict is leaking", Number(verdict === 'leaking'));
  snapshot.add('headrace_leak_report_progress', 'How much it has of the readings for a verdict', progress?.share ?? 1);
  const orphaned = orphans.reduce((sum, { bytes }) => sum + bytes, 0);
  snapshot.add('headrace_orphan_bytes', 'Bytes that outlived their owner', orphaned);
  const growth = trends.map(({ name, bytes_per_iteration }): Series => [{ trend: name }, bytes_per_iteration ?? 0]);
  snapshot.add('headrace_growth_bytes_per_iteration', 'The trend of each kind of memory', growth);
}

function addLoad(snapshot: Snapshot, { addon, admission, registry }: Services): void {
  const queued = [...registry.list(), ...registry.listPinned()].reduce(
    (sum, pipeline) => sum + pipeline.stats().queuedCalls,
    0,
  );
  snapshot.add('headrace_queue_depth', 'Calls in the engine, over all pipelines', queued);
  snapshot.add('headrace_http_queued_calls', 'HTTP and gRPC calls that arrive, wait or run', admission.load.calls);
  snapshot.add('headrace_unsent_bytes', 'Answers that their clients have not read', addon.bytesInShare('answers'));
  snapshot.add('headrace_longest_step_seconds', 'The longest step under way', addon.health().longestStepSeconds);
}

/** Serves /metrics, and times the requests of every route that is added after it. */
export function useMetrics(app: FastifyInstance, services: Services, grpcRequests: Histogram): void {
  const requests = new Histogram({
    name: 'headrace_http_request_duration_seconds',
    help: 'HTTP requests by route pattern',
    labelNames: ['method', 'route', 'status'],
    buckets: [0.001, 0.005, 0.025, 0.1, 0.5, 2.5, 10],
    registers: [],
  });
  app.addHook('onResponse', ({ method, routeOptions }, reply, done) => {
    const labels = { method, route: routeOptions.url ?? 'unknown', status: String(reply.statusCode) };
    requests.observe(labels, reply.elapsedTime / 1000);
    done();
  });

  app.get('/metrics', { schema: { operationId: 'getMetrics', summary: 'Prometheus metrics' } }, async (_, reply) => {
    const snapshot = new Snapshot();
    snapshot.metrics.registerMetric(requests);
    snapshot.metrics.registerMetric(grpcRequests);
    addMemory(snapshot, services, await services.monitor.report(), await services.monitor.leaks());
    addPipelines(snapshot, services);
    addLoad(snapshot, services);
    const gpus = await services.addon.gpuLoad();
    for (const part of ['compute', 'decoders'] as const) {
      const series = gpus.map((gpu): Series => [{ gpu: String(gpu.index) }, gpu[part]]);
      snapshot.add(`headrace_gpu_${part}_utilization`, `The share of time that the GPU's ${part} worked`, series);
    }
    return reply.type(snapshot.metrics.contentType).send((await snapshot.metrics.metrics()) + callMetrics(services));
  });
}
