import type { EngineInfo, Plan } from '../addon/types.js';
import { Problem } from '../errors.js';
import { listOf, quote } from '../wording.js';

/** nvidia-smi writes a UUID with "GPU-" before it, and PyTorch without. */
const bareUuid = (uuid: string) => uuid.toLowerCase().replace(/^gpu-/, '');

/** The index of the card that a stream asks for by its UUID. */
export function gpuNamed(
  uuid: string | undefined,
  gpus: EngineInfo['gpus'],
  { device }: Pick<Plan, 'device'>,
): number | undefined {
  if (uuid === undefined) return undefined;
  const gpu = gpus.find((each) => bareUuid(each.uuid) === bareUuid(uuid));
  if (!gpu) {
    const known = listOf(gpus.map((each) => each.uuid));
    throw new Problem('no_gpu', `No GPU of this server has the UUID ${quote(uuid)}. Its GPUs: ${known}.`);
  }
  if (device.startsWith('gpu:') && device !== `gpu:${gpu.index}`) {
    throw new Problem(
      'no_gpu',
      `The pipeline is on ${device}, but ${quote(uuid)} is gpu:${gpu.index}. Leave "device" out of the query, or set the pipeline's to "gpu".`,
    );
  }
  return gpu.index;
}
