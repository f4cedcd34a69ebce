import type { Addon } from '../../../addon/types.js';
import type { Tensor } from '../../../frames/tensor.js';
import { argument, ignored } from '../../arguments.js';
import type { DataErrorCode } from '../../errors.js';
import type { Block, ReaderMemory } from '../../memory.js';
import { type ByteStream, faultAt, overLimit, truncatedAt } from '../bytes/byte-stream.js';
import { atOrdinal, isGzip, isZlib, openStream } from '../bytes/open.js';
import type { Cursor, ShardEntry, ShardFormat, ShardReader } from '../format.js';
import { findLists, MalformedMessage, outputOf, RecordFault, type Unwritten } from './example.js';
import { type Feature, featuresOf } from './features.js';

// A record is its length in 8 bytes, a checksum of those, its data, and a checksum of that.
const LENGTH_BYTES = 8;
const CHECKSUM_BYTES = 4;
const HEADER_BYTES = LENGTH_BYTES + CHECKSUM_BYTES;
const MASK_DELTA = 0xa282ead8;

/** Whether the `length` bytes at `at` are followed by their masked CRC-32C. */
function checksumHolds(addon: Addon, bytes: Buffer, at: number, length: number): boolean {
  const crc = addon.crc32c(new Uint8Array(bytes.buffer, bytes.byteOffset + at, length));
  return (((crc >>> 15) | (crc << 17)) + MASK_DELTA) >>> 0 === bytes.readUInt32LE(at + length);
}

const lengthAt = (bytes: Buffer, at: number) => bytes.readUInt32LE(at) + bytes.readUInt32LE(at + 4) * 2 ** 32;

/** Labels and boxes are not worth a block of the pool. */
const MOST_ON_HEAP = 2048;

/** Gives a sample for each record. */
class TfrecordCursor implements Cursor {
  offset: number;
  private readonly names: Uint8Array[];

  constructor(
    private readonly stream: ByteStream,
    private readonly features: Feature[],
    private readonly memory: ReaderMemory,
    private ordinal: number,
  ) {
    this.offset = stream.position;
    this.names = features.map(({ name }) => Buffer.from(name));
  }

  get heldBytes(): number {
    return this.stream.heldBytes;
  }

  async next(): Promise<ShardEntry | undefined> {
    const { stream, memory } = this;
    if (!stream.has(HEADER_BYTES) && !(await this.fetchHeader())) return undefined;
    const length = this.readHeader();
    let entry: ShardEntry;
    if (length > memory.maxBlockBytes) {
      await this.passData(length);
      entry = this.failed('too_large', overLimit(length, memory));
    } else {
      if (!stream.has(length) && !(await stream.fill(length))) throw this.truncated();
      entry = await this.readData(length);
    }
    this.endRecord();
    return entry;
  }

  async skip(): Promise<boolean> {
    if (!this.stream.has(HEADER_BYTES) && !(await this.fetchHeader())) return false;
    await this.passData(this.readHeader());
    this.endRecord();
    return true;
  }

  close(): Promise<void> {
    return this.stream.close();
  }

  /** False at the end. */
  private async fetchHeader(): Promise<boolean> {
    if (await this.stream.fill(HEADER_BYTES)) return true;
    if (await this.stream.endsHere()) return false;
    throw this.truncated();
  }

  /** Gives the length of the data with its checksum. */
  private readHeader(): number {
    const { stream, offset } = this;
    const { visible, at } = stream;
    if (!checksumHolds(this.memory.addon, visible, at, LENGTH_BYTES)) {
      const doubt = offset === 0 ? ', so it may be no TFRecord file' : '';
      throw faultAt('corrupt_file', stream, offset, 'a record', `whose length fails its checksum${doubt}`);
    }
    stream.pass(HEADER_BYTES);
    return lengthAt(visible, at) + CHECKSUM_BYTES;
  }

  private async passData(length: number): Promise<void> {
    this.stream.pass(length);
    if (!this.stream.has(0) && !(await this.stream.fill(0))) throw this.truncated();
  }

  private readData(length: number): ShardEntry | Promise<ShardEntry> {
    const { stream } = this;
    const isIntact = checksumHolds(this.memory.addon, stream.visible, stream.at, length - CHECKSUM_BYTES);
    const record = stream.take(length - CHECKSUM_BYTES);
    stream.pass(CHECKSUM_BYTES);
    if (!isIntact) return this.failed('corrupt_file', 'whose data fails its checksum');
    try {
      const lists = findLists(record, this.names);
      return this.entryOf(this.features.map((feature, index) => outputOf(record, feature, lists[index])));
    } catch (error) {
      if (error instanceof MalformedMessage) return this.failed('invalid_sample', 'that is no valid tf.train.Example');
      if (!(error instanceof RecordFault)) throw error;
      return this.failed('invalid_sample', error.message);
    }
  }

  private async entryOf(outputs: (Tensor | Unwritten)[]): Promise<ShardEntry> {
    const { stream, memory } = this;
    const unwritten = outputs.reduce((sum, output) => sum + ('write' in output ? output.byteLength : 0), 0);
    if (unwritten > memory.maxBlockBytes) return this.failed('too_large', overLimit(unwritten, memory));
    const block = unwritten > MOST_ON_HEAP ? await memory.allocate(unwritten, 'read-ahead', true) : undefined;
    const room = block ? Buffer.from(block.bytes.buffer, 0, unwritten) : Buffer.allocUnsafe(unwritten);
    let used = 0;
    const values = outputs.map((output): Tensor => {
      if (!('write' in output)) return output;
      const data = room.subarray(used, (used += output.byteLength));
      output.write(data);
      return { dtype: output.dtype, shape: output.shape, data };
    });
    const blocks: Block[] = block ? [block] : [];
    if (values.some(({ data }) => data.buffer === stream.visible.buffer)) stream.keepIn(blocks);
    return { name: String(this.ordinal), values, blocks, span: stream.position - this.offset + unwritten };
  }

  private endRecord(): void {
    this.offset = this.stream.position;
    this.ordinal++;
  }

  private failed(code: DataErrorCode, what: string): ShardEntry {
    return { name: String(this.ordinal), error: faultAt(code, this.stream, this.offset, 'a record', what) };
  }

  private truncated() {
    return truncatedAt(this.stream, this.offset, 'the record');
  }
}

const tfrecordFormat = (features: Feature[]): ShardFormat => ({
  async open(file, options) {
    const { memory, offset, ordinal } = options;
    const stream = await openStream(file, options, (head) => {
      // A record's length can look like either magic number.
      if (head.length >= HEADER_BYTES && checksumHolds(memory.addon, head, 0, LENGTH_BYTES)) return undefined;
      return isGzip(head) ? 'gzip' : isZlib(head) ? 'zlib' : undefined;
    });
    return atOrdinal(new TfrecordCursor(stream, features, memory, offset === 0 ? 0 : ordinal), options);
  },
});

export const tfrecordReader: ShardReader = {
  kind: 'shards',
  name: 'readers.tfrecord',
  doc:
    'Reads TFRecord files of `tf.train.Example`, plain or compressed with GZIP or ZLIB, with no index file. Each ' +
    'of `features` gives one output, in their order. Both checksums of a record are checked: bad data fails ' +
    'that sample, and a bad length ends the file.',
  args: [
    argument('path', 'string', 'The files. Globs and braces are expanded.', { list: true, required: true }),
    argument(
      'features',
      'object',
      'A list of `{"name", "dtype", "shape", "default"}`. `dtype` is "string", "int64" or "float32". One extent of ' +
        '`shape` may be -1, and no shape means as many values as there are. A string gives its bytes as uint8 ' +
        '[length]; a record with several strings there is a bad sample. `default` stands in for a missing feature: a list, or ' +
        'one value that fills the shape. Without it, the sample fails. As in DALI, an object may map the names to ' +
        'the other fields instead; a tool that sorts keys then changes the order of the outputs.',
      { list: true, required: true },
    ),
    ...ignored('index_path'),
  ],
  pathsFrom: 'path',
  outputsFrom: 'features',
  countOutputs: (args) => featuresOf(args).length,
  load: async (args) => tfrecordFormat(featuresOf(args)),
};
