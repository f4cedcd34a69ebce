// hyparquet's decoders loop for as long as the data tells them to, so the data is walked before they get it.
import { ensure, Unsupported } from './damage.js';
import { deltaBinaryUnpack, readRleBitPackedHybrid } from './hyparquet.js';
import { ByteWalker } from './thrift.js';

/** hyparquet unpacks through one 32-bit word. */
const MAX_PACKED_BITS = 24;
/** A writer may pad its last run. */
const MAX_PADDING = 2 ** 16;
const MAX_DELTA_BLOCK = 2 ** 16;

/** Fills `output` from runs that are repeated or bit-packed. */
export function readRuns(bytes: Uint8Array, bits: number, output: Uint8Array | Uint32Array): void {
  if (bits === 0) return void output.fill(0);
  ensure(bits <= 32, 'a bit width is impossible');
  if (bits > MAX_PACKED_BITS) throw new Unsupported(`a dictionary of over ${2 ** MAX_PACKED_BITS} values`);
  const walker = new ByteWalker(bytes);
  const reader = walker.reader();
  for (let left = output.length; left > 0;) {
    const head = walker.varint();
    const [packed, length] = [head % 2 === 1, Math.floor(head / 2)];
    left -= packed ? length * 8 : length;
    ensure(length > 0 && left >= -MAX_PADDING, 'a run has an impossible length');
    walker.pass(packed ? length * bits : Math.ceil(bits / 8));
  }
  readRleBitPackedHybrid(reader, bits, output, bytes.length);
}

/** Fills `output` from DELTA_BINARY_PACKED, and gives the bytes that follow. */
export function readDeltas(bytes: Uint8Array, output: Int32Array | BigInt64Array): Uint8Array {
  const walker = new ByteWalker(bytes);
  const reader = walker.reader();
  const [blockSize, miniblocks, count] = [walker.varint(), walker.varint(), walker.varint()];
  const miniblockSize = blockSize / miniblocks;
  ensure(blockSize <= MAX_DELTA_BLOCK && miniblockSize > 0 && miniblockSize % 8 === 0, 'a block size is impossible');
  ensure(count === output.length, 'its deltas and levels differ in number');
  walker.varint();
  for (let left = count - 1; left > 0;) {
    walker.varint();
    const widths = bytes.subarray(walker.offset, walker.offset + miniblocks);
    walker.pass(miniblocks);
    for (const bits of widths.subarray(0, Math.ceil(left / miniblockSize))) {
      ensure(bits <= 64, 'a bit width is impossible');
      walker.pass((bits * miniblockSize) / 8);
    }
    left -= blockSize;
  }
  deltaBinaryUnpack(reader, count, output);
  return bytes.subarray(walker.offset);
}
