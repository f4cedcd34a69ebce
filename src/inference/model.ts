// A pipeline, described as a model.
import type { DType } from '../addon/types.js';
import type { Pipeline } from '../engine/pipeline.js';
import { datatypeOf } from './datatypes.js';

export const MODEL_VERSION = '1';
const PLATFORM = 'headrace';

/** `INVALID` is Triton's word for a datatype that is not known. */
function tensorsOf({ current }: Pipeline) {
  const describe =
    (unknown: string) =>
    ({ name, dtype, ndim = 1 }: { name: string; dtype?: DType; ndim?: number }) => ({
      name,
      datatype: dtype ? datatypeOf(dtype) : unknown,
      dims: Array<number>(ndim).fill(-1),
    });
  const { inputs, outputs } = current.version.plan;
  return [inputs.map(describe('UINT8')), outputs.map(describe('INVALID'))];
}

export function modelMetadata(pipeline: Pipeline) {
  const [inputs, outputs] = tensorsOf(pipeline).map((tensors) =>
    tensors.map(({ dims, ...tensor }) => ({ ...tensor, shape: [-1, ...dims] })),
  );
  return { name: pipeline.current.spec.name, versions: [MODEL_VERSION], platform: PLATFORM, inputs, outputs };
}

export function modelConfig(pipeline: Pipeline) {
  const { spec, version } = pipeline.current;
  const [input, output] = tensorsOf(pipeline).map((tensors) =>
    tensors.map(({ datatype, ...tensor }) => ({ ...tensor, data_type: `TYPE_${datatype}` })),
  );
  return {
    name: spec.name,
    platform: PLATFORM,
    backend: PLATFORM,
    version_policy: { latest: { num_versions: 1 } },
    max_batch_size: version.batchSize,
    input,
    output,
    instance_group: [{ name: spec.name, kind: version.plan.device === 'cpu' ? 'KIND_CPU' : 'KIND_GPU', count: 1 }],
  };
}
