// A record is its length in 8 bytes, a checksum of those, its data, and a checksum of that.
import type { Addon } from '../../../addon/types.js';

export const LENGTH_BYTES = 8;
export const CHECKSUM_BYTES = 4;
export const HEADER_BYTES = LENGTH_BYTES + CHECKSUM_BYTES;
const MASK_DELTA = 0xa282ead8;

/** Whether the `length` bytes at `at` are followed by their masked CRC-32C. */
export function checksumHolds(addon: Addon, bytes: Buffer, at: number, length: number): boolean {
  const crc = addon.crc32c(new Uint8Array(bytes.buffer, bytes.byteOffset + at, length));
  return (((crc >>> 15) | (crc << 17)) + MASK_DELTA) >>> 0 === bytes.readUInt32LE(at + length);
}

export const lengthAt = (bytes: Buffer, at: number) => bytes.readUInt32LE(at) + bytes.readUInt32LE(at + 4) * 2 ** 32;
