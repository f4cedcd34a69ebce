import { dtypes } from '../frames/tensor.js';
import { checkValueCount, JsonWriter } from '../http/answers/json.js';
import type { Representation } from '../http/exchange.js';
import { datatypeOf } from './datatypes.js';
import type { Stacked } from './outputs.js';
import { JSON_LENGTH } from './read-request.js';

function parametersOf({ place, byteLength }: Stacked): object | undefined {
  if (place === 'json') return undefined;
  if (place === 'binary') return { binary_data_size: byteLength };
  const { within, offset } = place;
  return {
    shared_memory_region: within.status.name,
    shared_memory_byte_size: byteLength,
    shared_memory_offset: offset,
  };
}

/** `head` with the outputs, and then the binary ones as views of `lease`, which those in regions do not need. */
export async function renderAnswer(head: object, outputs: Stacked[], lease?: ArrayBuffer): Promise<Representation> {
  const dataOf = ({ offset, byteLength }: Stacked) => new Uint8Array(lease as ArrayBuffer, offset, byteLength);
  const inJson = outputs.filter(({ place }) => place === 'json');
  const values = inJson.reduce((sum, { dtype, byteLength }) => sum + byteLength / dtypes[dtype].size, 0);
  checkValueCount(values, 'Set the parameter binary_data_output.');

  const writer = new JsonWriter();
  writer.text(`${JSON.stringify(head).slice(0, -1)},"outputs":[`);
  for (const [position, output] of outputs.entries()) {
    const { name, dtype, shape } = output;
    const fields = { name, datatype: datatypeOf(dtype), shape, parameters: parametersOf(output) };
    if (position > 0) writer.text(',');
    if (output.place === 'json') await writer.withData(fields, { dtype, shape, data: dataOf(output) });
    else writer.text(JSON.stringify(fields));
  }
  writer.text(']}');
  const json = writer.flush();
  const binary = outputs.filter(({ place }) => place === 'binary').map(dataOf);
  if (binary.length === 0) return { type: 'application/json', chunks: json };
  const headers = { [JSON_LENGTH]: String(json.reduce((sum, { length }) => sum + length, 0)) };
  return { type: 'application/octet-stream', chunks: [...json, ...binary], headers };
}
