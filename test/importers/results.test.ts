// Imported pipelines against what DALI and transformers gave for the same input.
import { readdirSync } from 'node:fs';
import t from 'tap';
import { decodeFrame } from '../../src/frames/decode.js';
import { elementReader } from '../../src/frames/tensor.js';
import { samplesIn } from '../support/inputs.js';
import { Service } from '../support/service.js';
import { fixture, FIXTURES } from './rig.js';

interface Case {
  headers: Record<string, string>;
  query: string;
  tolerance: number;
  /** By output and sample. `values` lie `step` apart. */
  results: { dtype: string; shape: number[]; step: number; values: (number | boolean)[] }[][];
}

const service = await Service.start(t);
const names = readdirSync(FIXTURES).flatMap((file) => /^(.*)\.safetensors$/.exec(file)?.[1] ?? []);
t.ok(names.length > 0, 'there are cases');

for (const name of names) {
  t.test(name, async (t) => {
    const frame = fixture(`${name}.safetensors`);
    const { headers, query, tolerance, results } = JSON.parse(decodeFrame(frame).metadata.case ?? '') as Case;
    const { json } = await service.request('PUT', `imported?${query}`, fixture(`${name}.body`), headers);
    if (!t.match(json, { state: 'ready', outputs: { length: results.length } })) return;
    const answer = await service.post('imported/run', frame);

    for (const [index, { name: output }] of (json.outputs as { name: string }[]).entries()) {
      const samples = samplesIn(answer.bytes, output);
      for (const [at, { dtype, shape, step, values }] of results[index]!.entries()) {
        t.same([samples[at]?.dtype, samples[at]?.shape], [dtype, shape], `the form of ${output}`);
        const read = elementReader(samples[at]!);
        const worst = Math.max(...values.map((value, place) => Math.abs(Number(read(place * step)) - Number(value))));
        t.ok(worst <= tolerance, `${output} is off by ${worst}`);
      }
    }
  });
}
