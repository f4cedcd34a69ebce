// Decides which calls are traced, on whichever thread runs them. It is loaded only when tracing is on.
import { type Context, defaultTextMapGetter, ROOT_CONTEXT, SpanKind, trace } from '@opentelemetry/api';
import { getNumberFromEnv, getStringFromEnv, W3CTraceContextPropagator } from '@opentelemetry/core';
import {
  ParentBasedSampler,
  RandomIdGenerator,
  type Sampler,
  SamplingDecision,
  TraceIdRatioBasedSampler,
} from '@opentelemetry/sdk-trace-base';
import type { Sample, TraceParent } from './contract.js';

const propagator = new W3CTraceContextPropagator();
/** What a traced caller sends with most of its calls, which are spared the parsing of their context. */
const NOT_SAMPLED = /^00-(?!0{32})[\da-f]{32}-(?!0{16})[\da-f]{16}-0[02]$/;

/** One that is not well formed counts as none. */
export const contextOf = (parent: TraceParent | undefined): Context =>
  parent ? propagator.extract(ROOT_CONTEXT, parent, defaultTextMapGetter) : ROOT_CONTEXT;

/** The SDK keeps its own reading of these variables to its tracer, which costs an unsampled call several times more. */
function samplerOfVariables(): { sampler: Sampler; ratio: number } {
  const name = getStringFromEnv('OTEL_TRACES_SAMPLER')?.trim().toLowerCase() ?? 'parentbased_always_on';
  const given = getStringFromEnv('OTEL_TRACES_SAMPLER_ARG') && (getNumberFromEnv('OTEL_TRACES_SAMPLER_ARG') ?? NaN);
  const ratios = new Map(Object.entries({ always_on: 1, always_off: 0, traceidratio: Number(given ?? 1) }));
  const ratio = ratios.get(name.replace(/^parentbased_/, ''));
  if (ratio === undefined) {
    const known = [...ratios.keys()].join(', ');
    throw new Error(`OTEL_TRACES_SAMPLER must be one of ${known}, with or without parentbased_ before it.`);
  }
  if (!(ratio >= 0 && ratio <= 1)) throw new Error('OTEL_TRACES_SAMPLER_ARG must be from 0 to 1, such as 0.01.');
  const root = new TraceIdRatioBasedSampler(ratio);
  return { sampler: name.startsWith('parentbased_') ? new ParentBasedSampler({ root }) : root, ratio };
}

export function createSample(): Sample {
  const [{ sampler, ratio }, ids] = [samplerOfVariables(), new RandomIdGenerator()];
  return (parent) => {
    // No other service decides on a trace that begins here, so a call that is passed over needs no id.
    if (!parent) return Math.random() < ratio ? { traceId: ids.generateTraceId(), parent, runs: [] } : undefined;
    if (sampler instanceof ParentBasedSampler && NOT_SAMPLED.test(parent.traceparent)) return undefined;
    const context = contextOf(parent);
    const traceId = trace.getSpanContext(context)?.traceId ?? ids.generateTraceId();
    const { decision } = sampler.shouldSample(context, traceId, 'call', SpanKind.SERVER, {}, []);
    return decision === SamplingDecision.RECORD_AND_SAMPLED ? { traceId, parent, runs: [] } : undefined;
  };
}
