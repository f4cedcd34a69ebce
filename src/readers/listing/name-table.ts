import { isUtf8 } from 'node:buffer';
import { createHash } from 'node:crypto';
import type { Block, ReaderMemory } from '../memory.js';

const NAMES_A_SEGMENT = 16_384;
/** The first name of a group is whole, and the others leave out the beginning that they share with it. */
const NAMES_A_GROUP = 32;
const MAX_SHARED_BYTES = 255;
/** For each name: where its bytes end, and its label. */
const FIELDS = 2;
const windowsText = new TextDecoder('windows-1252');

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

  constructor(private readonly memory: ReaderMemory) {}

  /** Whether `seal` must come before the next `add`. */
  get full(): boolean {
    return this.unsealed === NAMES_A_SEGMENT;
  }

  add(source: Uint8Array, start: number, end: number, label: number): void {
    if (this.fields.length === 0) this.fields = new Int32Array(NAMES_A_SEGMENT * FIELDS);
    const needed = this.used + end - start;
    if (needed > this.text.length) this.text = Buffer.concat([this.text], 2 * needed);
    const { text } = this;
    // Names are short, and a loop makes no view.
    for (let at = start, to = this.used; at < end; at++) text[to++] = source[at] ?? 0;
    this.fields[this.unsealed * FIELDS] = this.used = needed;
    this.fields[this.unsealed++ * FIELDS + 1] = label;
    this.count++;
  }

  async addName(name: string, label: number): Promise<void> {
    const bytes = Buffer.from(name);
    this.add(bytes, 0, bytes.length, label);
    if (this.full) await this.seal();
  }

  /** Moves what was added into the pool. */
  async seal(): Promise<void> {
    const [fields, text] = [this.fields.subarray(0, this.unsealed * FIELDS), this.text.subarray(0, this.used)];
    this.fingerprint = this.hash.update(fields).update(text).copy().digest('hex');
    const packed = shareBeginnings({ fields, text });
    const block = await this.memory.allocate(fields.byteLength + packed.length, 'file names');
    const { buffer } = block.bytes;
    const segment = {
      block,
      fields: new Int32Array(buffer, 0, fields.length),
      text: Buffer.from(buffer, fields.byteLength),
    };
    segment.fields.set(fields);
    segment.text.set(packed);
    this.memory.addon.discard(packed.buffer as ArrayBuffer);
    this.segments.push(segment);
    if (!this.full) [this.fields, this.text] = [new Int32Array(0), Buffer.alloc(0)];
    this.used = this.unsealed = 0;
  }

  nameAt(index: number): string {
    const text = this.textAt(index);
    return text.includes('\0') ? text.slice(0, text.indexOf('\0')) : text;
  }

  /** What was added after the name and a zero byte. */
  rangeAt(index: number): string {
    return this.textAt(index).split('\0')[1] ?? '';
  }

  private textAt(index: number): string {
    const { fields, text } = this.segmentOf(index);
    const position = index % NAMES_A_SEGMENT;
    const [start, end] = [startOf(fields, position), startOf(fields, position + 1)];
    const [leader, shared] = [startOf(fields, position - (position % NAMES_A_GROUP)) + 1, text[start] ?? 0];
    const bytes = Buffer.allocUnsafe(shared + end - start - 1);
    for (let at = 0; at < bytes.length; at++)
      bytes[at] = text[at < shared ? leader + at : start + 1 + at - shared] ?? 0;
    const name = bytes.toString();
    // Notepad and Excel save a list in the system's code page.
    return !name.includes('\ufffd') || isUtf8(bytes) ? name : windowsText.decode(bytes);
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

/** A table that `fill` has filled. Nothing is left if that fails. */
export async function buildTable(memory: ReaderMemory, fill: (table: NameTable) => Promise<void>): Promise<NameTable> {
  const table = new NameTable(memory);
  try {
    await fill(table);
    await table.seal();
    return table;
  } catch (error) {
    table.close();
    throw error;
  }
}
