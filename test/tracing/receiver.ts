import { createServer, type IncomingHttpHeaders } from 'node:http';
import { buffer } from 'node:stream/consumers';
import type { Test } from 'tap';
import { listen } from '../support/loopback.js';
import { until } from '../support/service.js';

type Attributes = { key: string; value: Record<string, unknown> }[];

interface SentSpan {
  name: string;
  kind: number;
  traceId: string;
  spanId: string;
  parentSpanId?: string;
  traceState?: string;
  status: { code: number };
  startTimeUnixNano: string;
  endTimeUnixNano: string;
  attributes: Attributes;
}

interface Sent {
  resourceSpans: { resource: { attributes: Attributes }; scopeSpans: { spans: SentSpan[] }[] }[];
}

const recordOf = (attributes: Attributes) =>
  Object.fromEntries(attributes.map(({ key, value }) => [key, Object.values(value)[0]]));

const msOf = (nanos: string) => Number(BigInt(nanos) / 1000n) / 1000;

function spansIn(body: Buffer) {
  return (JSON.parse(body.toString()) as Sent).resourceSpans.flatMap(({ resource, scopeSpans }) =>
    scopeSpans
      .flatMap(({ spans }) => spans)
      .map((span) => ({
        ...span,
        from: msOf(span.startTimeUnixNano),
        to: msOf(span.endTimeUnixNano),
        attributes: recordOf(span.attributes),
        resource: recordOf(resource.attributes),
      })),
  );
}

export const PARENT_ID = 'b7ad6b7169203331';
let traces = 0;

/** A caller's span, in a trace of its own. */
export function newParent(flags = '01') {
  const traceId = (++traces).toString(16).padStart(32, 'a');
  return { traceId, traceparent: `00-${traceId}-${PARENT_ID}-${flags}` };
}

/** An OTLP receiver over HTTP, which reads the spans that come as JSON. */
export async function startReceiver(t: Test) {
  const requests: { url?: string; headers: IncomingHttpHeaders; body: Buffer }[] = [];
  const spans: ReturnType<typeof spansIn> = [];
  let gate = Promise.resolve();
  const server = createServer((request, response) => {
    void buffer(request).then(async (body) => {
      const { url, headers } = request;
      requests.push({ url, headers, body });
      const isJson = headers['content-type'] === 'application/json';
      if (isJson) spans.push(...spansIn(body));
      await gate;
      response.end(isJson ? '{}' : '');
    });
  });
  const url = `http://127.0.0.1:${await listen(server)}`;
  t.teardown(() => server.close().closeAllConnections());

  /** The first call of a trace, and its stages in the order of their starts. */
  async function callOf({ traceId }: { traceId: string }) {
    const find = () => spans.find((span) => span.traceId === traceId && span.name.startsWith('call '));
    await until(`the trace ${traceId} has come`, () => find() !== undefined);
    const root = find() as (typeof spans)[number];
    const stages = spans.filter(({ parentSpanId }) => parentSpanId === root.spanId);
    return { root, stages: stages.sort((a, b) => a.from - b.from || a.to - b.to) };
  }

  /** It takes requests and answers none, until the function that this gives is called. */
  function hang(): () => void {
    let open = () => {};
    gate = new Promise((resolve) => (open = resolve));
    return open;
  }
  return { url, requests, spans, callOf, hang };
}
