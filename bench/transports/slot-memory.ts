import { execFileSync } from 'node:child_process';
import { loadAddon } from '#src/addon/load.js';
import type { DType } from '#src/addon/types.js';
import { byteLengthOf } from '#src/frames/tensor.js';
import { benchFile } from '../support/python.js';
import type { Tensor } from '../support/tensors.js';

export type Slot = { bytes: number } & ({ name: string } | { handle: string; device: string });

interface Placement {
  dtype: DType;
  shape: number[];
  offset: number;
}

export interface SlotResult {
  output: number;
  tensors: Record<string, Placement>;
}

const IPC_READER = benchFile('transports/read_ipc.py');

export function map(slot: Slot): Uint8Array {
  if (!('name' in slot)) throw new Error('the slot is not in shared memory');
  return new Uint8Array(loadAddon().mapSharedMemory(slot.name, slot.bytes));
}

function bytesReaderOf(slot: Slot, python: string): (offset: number, length: number) => Uint8Array {
  if ('handle' in slot) {
    return (offset, length) =>
      execFileSync(python, ['-B', IPC_READER, slot.device, slot.handle, `${offset}`, `${length}`], {
        maxBuffer: Infinity,
      });
  }
  const bytes = map(slot);
  return (offset, length) => bytes.subarray(offset, offset + length);
}

/** Call it before the slot's first release, which removes its name. Any Python will do to read a CUDA slot. */
export function readerOf(slot: Slot, python = 'python3'): (placement: Placement) => Tensor {
  const read = bytesReaderOf(slot, python);
  return ({ dtype, shape, offset }) => ({ dtype, shape, data: read(offset, byteLengthOf(dtype, shape)) });
}
