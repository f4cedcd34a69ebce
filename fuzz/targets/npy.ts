import assert from 'node:assert/strict';
import { decodeNpy, encodeNpyHeader, npyDtypes } from '#src/frames/npy.js';
import { byteLengthOf, FrameError } from '#src/frames/tensor.js';
import { DataError } from '#src/readers/errors.js';
import { numpyReader } from '#src/readers/formats/numpy/reader.js';
import { attempt, bounded, checkTensor, seedOf, split } from '../support/checks.js';

const sum = (bytes: Uint8Array) => bytes.reduce((total, byte) => total + byte, 0);

/** Has the header end at the first newline. */
function repairLength(file: Buffer): void {
  const end = file.indexOf('\n', 10);
  if (end > 0) file.writeUInt16LE(end + 1 - (file[6] === 1 ? 10 : Math.min(12, end)), 8);
}

export const fuzz = bounded((input) => {
  const { choices, file } = split(input);
  if (choices[0]) repairLength(file);
  const bytes = new Uint8Array(file);
  const read = attempt(DataError, () => numpyReader.decode({ name: 'f', bytes, label: 0 }));
  // Swapping and transposing only move bytes.
  assert.equal(sum(bytes), sum(file));
  if (!(read instanceof DataError)) read.forEach(checkTensor);
  const tensor = attempt(FrameError, () => decodeNpy(new Uint8Array(file)));
  if (tensor instanceof FrameError) return;
  assert.deepEqual(read, [tensor]);
  const written = Buffer.concat([encodeNpyHeader(tensor.dtype, tensor.shape), tensor.data]);
  assert.deepEqual(decodeNpy(new Uint8Array(written)), tensor);
});

export const words = ["'descr':", "'shape':", "'fortran_order':", 'True', '()', '0,', '1,', 'L', '4294967296,'];

export const seeds = () =>
  npyDtypes.flatMap((dtype, index) => {
    const shape = [2, 3, 1].slice(0, index % 4);
    const header = Buffer.from(encodeNpyHeader(dtype, shape)).toString('latin1');
    const data = Uint8Array.from({ length: byteLengthOf(dtype, shape) }, (_, at) => at);
    const turned = header.replace('<', '>').replace('False', 'True ');
    return [header, turned].map((text) => seedOf(1, Buffer.from(text, 'latin1'), data));
  });
