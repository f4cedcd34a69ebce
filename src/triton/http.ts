// An inference request as HTTP carries it: JSON, and then the binary tensors.
import type { FastifyRequest } from 'fastify';
import type { Addon } from '../addon/types.js';
import type { Call } from '../engine/call.js';
import type { PipelineVersion } from '../engine/compile.js';
import type { Pipeline } from '../engine/pipeline.js';
import { Problem } from '../errors/problem.js';
import { jsonChunks, withCommas, withData } from '../http/answers/json.js';
import type { Representation } from '../http/exchange.js';
import type { Settings } from '../settings.js';
import { answerCoding, compress, JSON_LENGTH, readRequest } from './body.js';
import type { InferResponse } from './infer.js';
import { datatypeOf, type RequestInput } from './messages.js';
import { outputParameters, type Stacked } from './outputs.js';
import type { TritonService } from './service.js';

function splitBinary(inputs: RequestInput[], binary: Uint8Array): (Uint8Array | undefined)[] {
  const declared = inputs.reduce((sum, { parameters }) => sum + (parameters.binary_data_size ?? 0), 0);
  if (declared !== binary.length) {
    const cause = `${binary.length} bytes follow the JSON, but the inputs' binary_data_size add up to ${declared}`;
    throw new Problem('invalid_input', `${cause}. Check those, and Inference-Header-Content-Length.`);
  }
  let end = 0;
  return inputs.map(({ parameters: { binary_data_size: size } }) =>
    size === undefined ? undefined : binary.subarray(end, (end += size)),
  );
}

/** `head` with the outputs, and then the binary ones as views of `lease`. */
async function renderAnswer(addon: Addon, { head, outputs, lease }: InferResponse): Promise<Representation> {
  const dataOf = ({ offset, byteLength }: Stacked) => new Uint8Array(lease as ArrayBuffer, offset, byteLength);
  const items = outputs.map((output) => {
    const { name, dtype, shape, place } = output;
    const fields = { name, datatype: datatypeOf(dtype), shape, parameters: outputParameters(output) };
    return place === 'json' ? withData(fields, { dtype, shape, data: dataOf(output) }) : [JSON.stringify(fields)];
  });
  const parts = [`${JSON.stringify(head).slice(0, -1)},"outputs":[`, ...withCommas(items), ']}'];
  const write = () => jsonChunks(addon, parts, 'Set the parameter binary_data_output.');
  const json = write();
  const binary = outputs.filter(({ place }) => place === 'binary').map(dataOf);
  if (binary.length === 0) return { type: 'application/json', chunks: json };

  // The JSON's length goes in a header, so long text is written twice rather than kept.
  let length = 0;
  for await (const chunk of json) length += chunk.length;
  async function* writeAgain() {
    yield* write();
    yield* binary;
  }
  const chunks = Array.isArray(json) ? [...json, ...binary] : writeAgain();
  return { type: 'application/octet-stream', chunks, headers: { [JSON_LENGTH]: String(length) } };
}

export async function inferOverHttp(
  { triton, settings }: { triton: TritonService; settings: Settings },
  pipeline: Pipeline,
  sent: FastifyRequest,
  call: Call<PipelineVersion>,
): Promise<Representation> {
  const answer = await triton.infer(pipeline, call, {
    async read() {
      const { request, binary } = await readRequest(triton.addon, sent.raw, call, settings);
      return { request, attached: splitBinary(request.inputs, binary) };
    },
    render: (response) => renderAnswer(triton.addon, response),
  });
  const coding = answerCoding(sent);
  return coding ? compress(call, coding, answer) : answer;
}
