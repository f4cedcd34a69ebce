import { isUtf8 } from 'node:buffer';
import { createHash } from 'node:crypto';
import type { Block, ReaderMemory } from '../memory.js';

const NAMES_A_SEGMENT = 16_384;
/** For each name: where its bytes end, and its label. */
const FIELDS = 2;
const FIELD_BYTES = NAMES_A_SEGMENT * FIELDS * Int32Array.BYTES_PER_ELEMENT;
const windowsText = new TextDecoder('windows-1252');

interface Segment {
  block: Block;
  fields: Int32Array;
  text: Buffer;
}

/** File names and labels in pool memory, at 8 bytes more than their text. No name is a string until it is needed. */
export class NameTable {
  count = 0;
  /** Of all names and labels in their order, once `seal` has been called last. */
  fingerprint = '';
  private readonly segments: Segment[] = [];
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
    if (this.fields.length === 0) this.fields = new Int32Array(FIELD_BYTES / Int32Array.BYTES_PER_ELEMENT);
    if (this.used + end - start > this.text.length)
      this.text = Buffer.concat([this.text], 2 * (this.used + end - start));
    const { text } = this;
    // Names are short, and a loop makes no view.
    for (let at = start; at < end; at++) text[this.used++] = source[at] ?? 0;
    this.fields[this.unsealed * FIELDS] = this.used;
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
    const fields = this.fields.subarray(0, this.unsealed * FIELDS);
    const block = await this.memory.allocate(fields.byteLength + this.used, 'file names');
    const { buffer } = block.bytes;
    const segment = {
      block,
      fields: new Int32Array(buffer, 0, fields.length),
      text: Buffer.from(buffer, fields.byteLength),
    };
    segment.fields.set(fields);
    this.text.copy(segment.text, 0, 0, this.used);
    this.segments.push(segment);
    this.fingerprint = this.hash.update(block.bytes).copy().digest('hex');
    if (!this.full) [this.fields, this.text] = [new Int32Array(0), Buffer.alloc(0)];
    this.used = this.unsealed = 0;
  }

  nameAt(index: number): string {
    const { fields, text } = this.segmentOf(index);
    const at = (index % NAMES_A_SEGMENT) * FIELDS;
    const [start, end] = [at === 0 ? 0 : fields[at - FIELDS], fields[at]];
    const name = text.toString('utf8', start, end);
    // Notepad and Excel save a list in the system's code page.
    if (!name.includes('\ufffd') || isUtf8(text.subarray(start, end))) return name;
    return windowsText.decode(text.subarray(start, end));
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
