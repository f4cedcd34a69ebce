// A KServe transformer: photos come in, Headrace makes tensors of them, and the predictor's response goes back.
// Every address comes from the flags, so a caller never chooses where anything is sent or fetched from.
import { createServer } from 'node:http';
import { parseArgs } from 'node:util';

const MAX_BODY_BYTES = 32 * 2 ** 20;
const MAX_FILES = 4096;
const TIMEOUT_MS = 60_000;
const USAGE =
  'Send a file, or {"inputs": [{"name", "datatype": "BYTES", "shape", "data": [BASE64, …]}]}. ' +
  'The files may also follow the JSON as binary data.';
/** The protocol's names for those of safetensors. */
const KINDS = { U: 'UINT', I: 'INT', F: 'FP', BF: 'BF', BOOL: 'BOOL' };

// KServe adds the first three by itself, and may add others.
const { values: flags } = parseArgs({
  strict: false,
  options: {
    model_name: { type: 'string', default: 'model' },
    predictor_host: { type: 'string', default: '127.0.0.1:8085' },
    http_port: { type: 'string', default: '8080' },
    headrace: { type: 'string', default: 'http://127.0.0.1:8000' },
    pipeline: { type: 'string', default: 'classify' },
  },
});
const modelPath = `/v2/models/${flags.model_name}`;
const predictor = `http://${flags.predictor_host}${modelPath}`;
const pipeline = `${flags.headrace}/v1/pipelines/${flags.pipeline}`;

class Refusal extends Error {
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

async function bodyOf(request) {
  const chunks = [];
  let length = 0;
  for await (const chunk of request) if ((length += chunk.length) <= MAX_BODY_BYTES) chunks.push(chunk);
  if (length > MAX_BODY_BYTES) throw new Refusal(413, `The body is over ${MAX_BODY_BYTES} bytes.`);
  return Buffer.concat(chunks);
}

/** Editors save a byte order mark, and PowerShell UTF-16. */
function textOf(bytes) {
  const encoding = { fffe: 'utf-16le', feff: 'utf-16be' }[bytes.toString('hex', 0, 2)];
  return new TextDecoder(encoding).decode(bytes);
}

/** The files of a BYTES tensor of the binary extension, each of which has its length before it. */
function filesIn(bytes) {
  const files = [];
  for (let end = 0; end < bytes.length;) {
    const start = end + 4;
    end = start + bytes.readUInt32LE(end);
    if (end > bytes.length || files.push(bytes.subarray(start, end)) > MAX_FILES) throw new RangeError('bad lengths');
  }
  return files;
}

/** From a bare file, or from an inference request whose inputs are files, as binary data or in base64. */
function callOf(body, headers) {
  if (body.length === 0) throw new Refusal(400, USAGE);
  if (!/^\s*\{/.test(textOf(body.subarray(0, 1024))))
    return { body, headers: { 'content-type': 'application/octet-stream' } };
  try {
    let end = Number(headers['inference-header-content-length'] ?? body.length);
    const { id, inputs, outputs, parameters } = JSON.parse(textOf(body.subarray(0, end)));
    const samples = inputs.map(({ name, datatype, data, parameters }) => {
      if (datatype !== 'BYTES') throw new TypeError('not files');
      const files = data ? [] : filesIn(body.subarray(end, (end += parameters.binary_data_size)));
      // As `b64`, a string can only be the file itself, and never a URL.
      const texts = data?.flat().map(String) ?? files.map((file) => file.toString('base64'));
      return [name, texts.map((b64) => ({ b64 }))];
    });
    const own = Object.entries(parameters ?? {}).filter(([name]) => name.startsWith('p.'));
    const call = {
      inputs: Object.fromEntries(samples),
      parameters: Object.fromEntries(own.map(([name, value]) => [name.slice(2), value])),
    };
    const asked = { id, outputs: outputs?.map(({ name }) => ({ name })) };
    return { asked, body: JSON.stringify(call), headers: { 'content-type': 'application/json' } };
  } catch {
    throw new Refusal(400, USAGE);
  }
}

/** A frame's data is already what the protocol's binary extension wants: only the JSON before it differs. */
function inferRequestOf(frame, asked) {
  const dataStart = 8 + Number(frame.readBigUInt64LE());
  const { __metadata__: about, ...tensors } = JSON.parse(frame.toString('utf8', 8, dataStart));
  // The predictions would no longer line up with the photos.
  if (about?.errors) throw new Refusal(422, `Some samples failed: ${about.errors}`);
  const inputs = Object.entries(tensors)
    .sort(([, a], [, b]) => a.data_offsets[0] - b.data_offsets[0])
    .map(
      ([
        name,
        {
          dtype,
          shape,
          data_offsets: [start, end],
        },
      ]) => ({
        name,
        shape,
        datatype: dtype.replace(/^[A-Z]+/, (kind) => KINDS[kind]),
        parameters: { binary_data_size: end - start },
      }),
    );
  const json = Buffer.from(JSON.stringify({ ...asked, inputs }));
  return {
    headers: { 'content-type': 'application/octet-stream', 'inference-header-content-length': String(json.length) },
    body: Buffer.concat([json, frame.subarray(dataStart)]),
  };
}

async function respondTo(request, signal) {
  const send = (url, options) => fetch(url, { signal, redirect: 'error', ...options });
  const route = `${request.method} ${request.url.split('?')[0]}`;
  if (route === 'GET /v2/health/live') return Response.json({ live: true });
  if (route === 'GET /v2/health/ready' || route === `GET ${modelPath}/ready`) {
    const parts = await Promise.all([send(pipeline), send(`${predictor}/ready`)]);
    await Promise.all(parts.map((part) => part.body?.cancel()));
    const ready = parts.every(({ ok }) => ok);
    return Response.json({ name: flags.model_name, ready }, { status: ready ? 200 : 503 });
  }
  if (route !== `POST ${modelPath}/infer`) throw new Refusal(404, `Send requests to POST ${modelPath}/infer.`);

  const { asked, ...call } = callOf(await bodyOf(request), request.headers);
  const tensors = await send(`${pipeline}/run`, { method: 'POST', ...call });
  if (!tensors.ok) throw new Refusal(tensors.status, (await tensors.json()).detail);
  const frame = Buffer.from(await tensors.arrayBuffer());
  return send(`${predictor}/infer`, { method: 'POST', ...inferRequestOf(frame, asked) });
}

const server = createServer(async (request, response) => {
  const ended = new AbortController();
  const timer = setTimeout(() => ended.abort(), TIMEOUT_MS);
  response.once('close', () => ended.abort());
  const reply = (status, body) => response.writeHead(status, { 'content-type': 'application/json' }).end(body);
  try {
    const answer = await respondTo(request, ended.signal);
    reply(answer.status, Buffer.from(await answer.arrayBuffer()));
  } catch (error) {
    const isRefusal = error instanceof Refusal;
    if (!isRefusal) console.error(error.cause?.message ?? error.message);
    const detail = isRefusal ? error.message : 'Headrace or the predictor did not answer.';
    reply(isRefusal ? error.status : 502, JSON.stringify({ error: detail }));
  } finally {
    clearTimeout(timer);
  }
});
server.listen(Number(flags.http_port), () => console.log(`listening on port ${server.address().port}`));
process.once('SIGTERM', () => server.close());
