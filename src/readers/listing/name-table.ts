import { createHash } from 'node:crypto';
import { yieldIfDue } from '../../base/promises.js';
import { type Block, prepared, type ReaderMemory } from '../memory.js';
import { bytesOfName, nameOfBytes } from '../storage/names.js';

const NAMES_A_SEGMENT = 16_384;
/** The first name of a group is whole, and the others leave out the beginning that they share with it. */
const NAMES_A_GROUP = 32;
const MAX_SHARED_BYTES = 255;
/** For each name: where its bytes end, and its label. */
const FIELDS = 2;
const MAX_BYTES_A_CHARACTER = 3;

/** A name in `text` is a byte that counts what it shares, and then the rest. */
interface Segment {
  fields: Int32Array;
  text: Buffer;
}

const startOf = (fields: Int32Array, position: number) => (position === 0 ? 0 : (fields[(position - 1) * FIELDS] ?? 0));

/** Packs whole names, and moves the ends in `fields` to match. */
function shareBeginnings({ fields, text }: Segment): Buffer {
  const count = fields.length / FIELDS;
  const packed = Buffer.allocUnsafeSlow(text.length + count);
  let [start, used, leader, leaderEnd] = [0, 0, 0, 0];
  for (let position = 0; position < count; position++) {
    const end = fields[position * FIELDS] ?? 0;
    let shared = 0;
    if (position % NAMES_A_GROUP === 0) [leader, leaderEnd] = [start, end];
    else {
      const most = Math.min(MAX_SHARED_BYTES, end - start, leaderEnd - leader);
      while (shared < most && text[start + shared] === text[leader + shared]) shared++;
    }
    packed[used++] = shared;
    for (let at = start + shared; at < end; at++) packed[used++] = text[at] ?? 0;
    fields[position * FIELDS] = used;
    start = end;
  }
  return packed.subarray(0, used);
}

/** Names are put together here. While batches are in leases, V8 collects garbage before it makes any new buffer. */
let entry = Buffer.alloc(0);

/** File names and labels in pool memory. No name is a string until it is needed. */
export class NameTable {
  count = 0;
  /** Of all names and labels in their order, once `seal` has been called last. Checkpoints keep it. */
  fingerprint = '';
  private readonly segments: (Segment & { block: Block })[] = [];
  private readonly hash = createHash('sha256');
  private fields = new Int32Array(0);
  private text = Buffer.alloc(0);
  private used = 0;
  private unsealed = 0;

  /** It keeps the bytes that a folder or a list had for each name, and `decode` turns those into the name. */
  constructor(
    private readonly memory: ReaderMemory,
    private readonly decode: (bytes: Uint8Array) => string = nameOfBytes,
  ) {}

  /** Whether `seal` must come before the next `add`. */
  get full(): boolean {
    return this.unsealed === NAMES_A_SEGMENT;
  }

  /** `range` is the part of a video or a sound that the name stands for. */
  add(name: string, label: number, range?: string): void {
    if (this.fields.length === 0) this.fields = new Int32Array(NAMES_A_SEGMENT * FIELDS);
    const entry = range === undefined ? name : `${name}\0${range}`;
    const needed = this.used + MAX_BYTES_A_CHARACTER * entry.length;
    if (needed > this.text.length) this.text = Buffer.concat([this.text], 2 * needed);
    const written = this.text.write(entry, this.used);
    const isAscii = written === entry.length;
    this.used += isAscii ? written : bytesOfName(entry).copy(this.text, this.used);
    this.fields[this.unsealed * FIELDS] = this.used;
    this.fields[this.unsealed++ * FIELDS + 1] = label;
    this.count++;
  }

  /** Replaces each label by the item of `labels` at that index, in a table that is sealed. */
  relabel(labels: Int32Array): void {
    for (const { fields } of this.segments) {
      for (let at = 1; at < fields.length; at += FIELDS) fields[at] = labels[fields[at] ?? 0] ?? 0;
    }
    this.fingerprint = this.hash.update(labels).copy().digest('hex');
  }

  /** A table of the same entries, in which entry `i` is this one's `order[i]`. */
  reordered(order: Int32Array): Promise<NameTable> {
    return buildTable(new NameTable(this.memory, this.decode), async (table) => {
      for (const index of order) {
        table.add(nameOfBytes(this.entryAt(index)), this.labelAt(index));
        if (table.full) await table.seal();
      }
    });
  }

  /** Moves what was added into the pool. */
  async seal(): Promise<void> {
    const [fields, text] = [this.fields.subarray(0, this.unsealed * FIELDS), this.text.subarray(0, this.used)];
    this.fingerprint = this.hash.update(fields).update(text).copy().digest('hex');
    const packed = shareBeginnings({ fields, text });
    const block = await this.memory.allocate(fields.byteLength + packed.length, 'file names');
    const { buffer } = block.bytes;
    const copies = { fields: new Int32Array(buffer, 0, fields.length), text: Buffer.from(buffer, fields.byteLength) };
    copies.fields.set(fields);
    copies.text.set(packed);
    this.memory.addon.discard(packed.buffer as ArrayBuffer);
    this.segments.push({ ...copies, block });
    if (!this.full) [this.fields, this.text] = [new Int32Array(0), Buffer.alloc(0)];
    this.used = this.unsealed = 0;
    await yieldIfDue();
  }

  nameAt(index: number): string {
    const length = this.assemble(index);
    let [end, isAscii] = [0, true];
    for (; end < length && entry[end] !== 0; end++) isAscii &&= (entry[end] as number) < 0x80;
    return isAscii ? entry.toString('latin1', 0, end) : this.decode(entry.subarray(0, end));
  }

  rangeAt(index: number): string {
    return this.entryAt(index).toString().split('\0')[1] ?? '';
  }

  /** It is valid until the next call. */
  private entryAt(index: number): Buffer {
    const length = this.assemble(index);
    return entry.subarray(0, length);
  }

  /** Writes an entry at the start of `entry`, and gives its length. */
  private assemble(index: number): number {
    const { fields, text } = this.segmentOf(index);
    const position = index % NAMES_A_SEGMENT;
    const [start, end] = [startOf(fields, position), startOf(fields, position + 1)];
    const [leader, shared] = [startOf(fields, position - (position % NAMES_A_GROUP)) + 1, text[start] ?? 0];
    const length = shared + end - start - 1;
    if (entry.length < length) entry = Buffer.alloc(2 * length);
    for (let at = 0; at < length; at++) entry[at] = text[at < shared ? leader + at : start + 1 + at - shared] ?? 0;
    return length;
  }

  labelAt(index: number): number {
    return this.segmentOf(index).fields[(index % NAMES_A_SEGMENT) * FIELDS + 1] ?? 0;
  }

  close(): void {
    for (const { block } of this.segments.splice(0)) block.release();
  }

  private segmentOf(index: number): Segment {
    const segment = this.segments[Math.floor(index / NAMES_A_SEGMENT)];
    if (!segment) throw new RangeError(`There is no file ${index} among ${this.count}.`);
    return segment;
  }
}

/** Lets `fill` fill an empty table, and seals it. Nothing is left if that fails. */
export const buildTable = (table: NameTable, fill: (table: NameTable) => Promise<void>) =>
  prepared(table, () => fill(table).then(() => table.seal()));
