// What `helm test` runs. Through the Service, it looks for the chart's pipelines, and stores and runs one of its own.
import { deepEqual } from 'node:assert/strict';

const { HEADRACE_URL, TOKENS = '', PIPELINES = '' } = process.env;
const token = /[^\s,]+/.exec(TOKENS.replace(/^\s*#.*/gm, ''))?.[0];
const json = 'application/json';
const headers = { accept: json, 'content-type': json, ...(token && { authorization: `Bearer ${token}` }) };

async function call(method, path, body) {
  const options = { method, headers, body: JSON.stringify(body), signal: AbortSignal.timeout(60_000) };
  const response = await fetch(HEADRACE_URL + path, options);
  const text = await response.text();
  if (!response.ok) throw new Error(`${method} ${path} gave ${response.status}: ${text}`);
  console.log(`${method} ${path}: ${response.status}`);
  return text;
}

await call('GET', '/readyz');
for (const name of PIPELINES.split(',').filter(Boolean)) await call('GET', `/v1/pipelines/${name}`);

const path = `/v1/pipelines/helm-test-${crypto.randomUUID()}`;
await call('PUT', path, {
  batch_size: 1,
  nodes: [
    { id: 'numbers', op: 'external_source' },
    { id: 'sums', op: 'math.add', inputs: ['numbers', 10] },
  ],
  outputs: [{ name: 'sums', from: 'sums' }],
});
try {
  const { outputs } = JSON.parse(await call('POST', `${path}/run`, { inputs: { numbers: [[1, 2, 3]] } }));
  deepEqual(outputs.sums.data, [11, 12, 13]);
} finally {
  await call('DELETE', path);
}
