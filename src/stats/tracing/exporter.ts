// What the exporter's thread runs. A slow receiver then costs calls nothing, and the thread can be ended at shutdown.
import { hostname } from 'node:os';
import { workerData } from 'node:worker_threads';
import { diag, DiagLogLevel } from '@opentelemetry/api';
import { setGlobalErrorHandler } from '@opentelemetry/core';
import { defaultResource, detectResources, envDetector, resourceFromAttributes } from '@opentelemetry/resources';
import {
  AlwaysOnSampler,
  BasicTracerProvider,
  BatchSpanProcessor,
  RandomIdGenerator,
} from '@opentelemetry/sdk-trace-base';
import { version } from '../../base/files.js';
import { obeyMainThread } from '../../base/worker-thread.js';
import { messageOf } from '../../errors/problem.js';
import type { EndedTrace, Protocol } from './contract.js';
import { addSpans } from './spans.js';

const EXPORTERS = {
  'http/protobuf': () => import('@opentelemetry/exporter-trace-otlp-proto'),
  'http/json': () => import('@opentelemetry/exporter-trace-otlp-http'),
  grpc: () => import('@opentelemetry/exporter-trace-otlp-grpc'),
};
const BETWEEN_WARNINGS_MS = 60_000;

const { OTLPTraceExporter } = await EXPORTERS[workerData as Protocol]();
const report = obeyMainThread<EndedTrace[] | 'flush', string>((command) =>
  command === 'flush' ? provider.shutdown().catch(warn) : command.forEach(take),
);

let warnedAt = -Infinity;
function warn(reason: unknown): void {
  if (performance.now() - warnedAt < BETWEEN_WARNINGS_MS) return;
  warnedAt = performance.now();
  // A connection that failed on several addresses has only a code.
  report(messageOf(reason) || String((reason as { code?: string }).code));
}

const ignore = () => undefined;
diag.setLogger({ error: warn, warn, info: ignore, debug: ignore, verbose: ignore }, DiagLogLevel.WARN);
setGlobalErrorHandler(warn);

/** That of the call at hand, which got it when it was sampled. */
let traceId = '';
const provider = new BasicTracerProvider({
  sampler: new AlwaysOnSampler(),
  idGenerator: { generateTraceId: () => traceId, generateSpanId: new RandomIdGenerator().generateSpanId },
  resource: defaultResource()
    .merge(resourceFromAttributes({ 'service.name': 'headrace', 'service.version': version, 'host.name': hostname() }))
    .merge(detectResources({ detectors: [envDetector] })),
  spanProcessors: [new BatchSpanProcessor(new OTLPTraceExporter())],
});
const tracer = provider.getTracer('headrace', version);

function take(call: EndedTrace): void {
  traceId = call.traceId;
  addSpans(tracer, call);
}
