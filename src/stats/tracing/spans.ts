// A call that has ended becomes its spans.
import { type Attributes, ROOT_CONTEXT, SpanKind, SpanStatusCode, trace, type Tracer } from '@opentelemetry/api';
import { millisToHrTime } from '@opentelemetry/core';
import { type EndedTrace, type TracedRun, traceTime } from './contract.js';
import { contextOf } from './sampler.js';

type Stage = [name: string, from: number, to: number, attributes?: Attributes];

/** The engine's stages, and the waits for a thread or for memory before planning and after it. */
function stagesOf({ from, to, timeline = {} }: TracedRun): Stage[] {
  const stages = Object.entries(timeline).map(([name, stretch]): Stage => {
    return [name, stretch.from, stretch.to, { 'headrace.busy_seconds': stretch.busy / 1000 }];
  });
  const starts = stages.map(([, start]) => start);
  const plannedAt = timeline.plan?.to ?? Infinity;
  const later = starts.filter((start) => start >= plannedAt);
  if (later.length > 0) stages.push(['wait', plannedAt, Math.min(...later)]);
  return [['wait', from, Math.min(to, ...starts)], ...stages];
}

let aheadMs = performance.timeOrigin + performance.now() - traceTime();

/** What the wall clock is ahead of `traceTime`. It has whole milliseconds alone, so it counts only once it has been set. */
function wallClockAhead(): number {
  const [before, wall, after] = [traceTime(), Date.now(), traceTime()];
  if (aheadMs < wall - after - 1 || aheadMs > wall - before + 2) aheadMs = wall - after;
  return aheadMs;
}

export function addSpans(tracer: Tracer, call: EndedTrace): void {
  const { transport, pipeline, revision, cause, runs } = call;
  const ahead = wallClockAhead();
  const timeOf = (time: number) => millisToHrTime(ahead + time);
  const kind = transport === 'reader' || transport === 'live' ? SpanKind.INTERNAL : SpanKind.SERVER;
  const attributes = {
    'headrace.pipeline': pipeline,
    'headrace.revision': revision,
    'headrace.transport': transport,
    'headrace.samples': runs[0]?.samples,
    'error.type': cause,
  };
  const options = { kind, attributes, startTime: timeOf(call.from) };
  const root = tracer.startSpan(`call ${pipeline}`, options, contextOf(call.parent));
  // An error's detail may quote a URL or a file's name, so only its code goes along.
  if (cause) root.setStatus({ code: SpanStatusCode.ERROR, message: cause });

  const stages = runs.flatMap(stagesOf);
  if (runs[0]) stages.push([transport === 'reader' ? 'read' : 'receive', call.from, runs[0].from]);
  const inRoot = trace.setSpan(ROOT_CONTEXT, root);
  for (const [name, from, to, more] of stages)
    tracer.startSpan(name, { startTime: timeOf(from), attributes: more }, inRoot).end(timeOf(to));
  root.end(timeOf(call.to));
}
