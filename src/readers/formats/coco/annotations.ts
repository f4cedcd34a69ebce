// A dataset's images and objects, packed into pool memory.
import type { Block, ReaderMemory } from '../../memory.js';

/** A polygon's x and y in turn; or, as runs, a mask's height and width and then the lengths of its runs. */
export interface Piece {
  isRuns: boolean;
  numbers: number[];
}

export interface CocoObject {
  /** Any number that the reader chooses. */
  category: number;
  /** Left, top, width and height. */
  box: number[];
  pieces: Piece[];
}

export interface CocoImage {
  id: number;
  width: number;
  height: number;
}

/** A record lies within one segment. Its address counts words from the start of the first. */
const SEGMENT_WORDS = 2 ** 18;
const WORD = 4;
const NONE = -1;
/** The words of an image's record, and of an object's, whose pieces follow. An image's objects are linked backward. */
const IMAGE = { last: 0, id: 1, width: 2, height: 3, words: 4 };
const OBJECT = { before: 0, category: 1, pieces: 2, box: 3, words: 7 };
/** COCO's own coordinates have two decimals, so the steps between them take about two bytes. */
const [HUNDREDTHS, FLOATS, RUNS] = [0, 1, 2];
const KINDS = 3;
const MOST_BYTES_A_NUMBER = 5;

interface Segment {
  block: Block;
  bytes: Buffer;
  ints: Int32Array;
  floats: Float32Array;
}

/** Seven bits to a byte, for a number below 2^32. Gives where it ends. */
function writeCount(bytes: Buffer, at: number, count: number): number {
  for (; count >= 0x80; count >>>= 7) bytes[at++] = (count & 0x7f) | 0x80;
  bytes[at] = count;
  return at + 1;
}

/** Gives where it ends, or undefined if a number has more decimals. */
function writeHundredths(bytes: Buffer, start: number, numbers: number[]): number | undefined {
  let at = writeCount(bytes, start, numbers.length * KINDS + HUNDREDTHS);
  for (let index = 0, last = 0, beforeLast = 0; index < numbers.length; index++) {
    const number = numbers[index] as number;
    const hundredths = Math.floor(number * 100 + 0.5) | 0;
    if (!(Math.abs(number) < 2 ** 20) || Math.fround(hundredths / 100) !== Math.fround(number)) return undefined;
    const step = hundredths - beforeLast;
    at = writeCount(bytes, at, (step << 1) ^ (step >> 31));
    beforeLast = last;
    last = hundredths;
  }
  return at;
}

function writePiece(bytes: Buffer, start: number, { isRuns, numbers }: Piece): number {
  const end = isRuns ? undefined : writeHundredths(bytes, start, numbers);
  if (end !== undefined) return end;
  let at = writeCount(bytes, start, numbers.length * KINDS + (isRuns ? RUNS : FLOATS));
  for (const number of numbers) at = isRuns ? writeCount(bytes, at, number) : bytes.writeFloatLE(number, at);
  return at;
}

function readPieces(bytes: Buffer, at: number, count: number): Piece[] {
  const readCount = () => {
    let number = 0;
    for (let weight = 1, byte = 0x80; byte >= 0x80; weight *= 0x80)
      number += ((byte = bytes[at++] as number) & 0x7f) * weight;
    return number;
  };
  return Array.from({ length: count }, () => {
    const head = readCount();
    const [kind, numbers] = [head % KINDS, [] as number[]];
    for (let index = 0; index < Math.floor(head / KINDS); index++) {
      const stored = kind === FLOATS ? bytes.readFloatLE((at += WORD) - WORD) : readCount();
      numbers.push(kind === HUNDREDTHS ? (numbers[index - 2] ?? 0) + ((stored >>> 1) ^ -(stored & 1)) : stored);
    }
    return {
      isRuns: kind === RUNS,
      numbers: kind === HUNDREDTHS ? numbers.map((each) => Math.fround(each / 100)) : numbers,
    };
  });
}

export class Annotations {
  /** The most numbers in the pieces of one object, counting one more for each piece. */
  static readonly MOST_NUMBERS = 200_000;

  private readonly segments: Segment[] = [];
  private used = SEGMENT_WORDS;

  constructor(private readonly memory: ReaderMemory) {}

  /** Await it before adding an image and an object with so many numbers. */
  makeRoom(numbers = 0): Promise<void> | undefined {
    const words = IMAGE.words + OBJECT.words + Math.ceil((numbers * MOST_BYTES_A_NUMBER) / WORD);
    return this.used + words > SEGMENT_WORDS ? this.addSegment() : undefined;
  }

  /** Gives the address of an image that has no objects and no size yet. */
  addImage(): number {
    const address = this.take(IMAGE.words);
    const [{ ints }, at] = this.find(address);
    ints.fill(0, at, at + IMAGE.words)[at + IMAGE.last] = NONE;
    return address;
  }

  describe(image: number, { id, width, height }: CocoImage): void {
    const [{ ints, floats }, at] = this.find(image);
    [ints[at + IMAGE.id], floats[at + IMAGE.width], floats[at + IMAGE.height]] = [id, width, height];
  }

  addObject(image: number, { category, box, pieces }: CocoObject): void {
    const address = this.take(OBJECT.words);
    const [[{ ints, floats, bytes }, at], [owner, place]] = [this.find(address), this.find(image)];
    ints[at + OBJECT.before] = owner.ints[place + IMAGE.last] as number;
    ints[at + OBJECT.category] = category;
    ints[at + OBJECT.pieces] = pieces.length;
    floats.set(box, at + OBJECT.box);
    owner.ints[place + IMAGE.last] = address;
    this.used = Math.ceil(pieces.reduce((end, piece) => writePiece(bytes, end, piece), this.used * WORD) / WORD);
  }

  hasObjects(image: number): boolean {
    const [{ ints }, at] = this.find(image);
    return ints[at + IMAGE.last] !== NONE;
  }

  /** With its objects in the order in which they were added. */
  imageAt(image: number): CocoImage & { objects: CocoObject[] } {
    const [own, place] = this.find(image);
    const objects: CocoObject[] = [];
    for (let address = own.ints[place + IMAGE.last] as number; address !== NONE;) {
      const [{ ints, floats, bytes }, at] = this.find(address);
      const pieces = ints[at + OBJECT.pieces] as number;
      objects.push({
        category: ints[at + OBJECT.category] as number,
        box: [0, 1, 2, 3].map((side) => floats[at + OBJECT.box + side] as number),
        pieces: pieces > 0 ? readPieces(bytes, (at + OBJECT.words) * WORD, pieces) : [],
      });
      address = ints[at + OBJECT.before] as number;
    }
    const [width, height] = [own.floats[place + IMAGE.width] as number, own.floats[place + IMAGE.height] as number];
    return { id: own.ints[place + IMAGE.id] as number, width, height, objects: objects.reverse() };
  }

  close(): void {
    for (const { block } of this.segments.splice(0)) block.release();
  }

  private async addSegment(): Promise<void> {
    const block = await this.memory.allocate(SEGMENT_WORDS * WORD, 'annotations');
    const { buffer } = block.bytes;
    this.segments.push({
      block,
      bytes: Buffer.from(buffer),
      ints: new Int32Array(buffer),
      floats: new Float32Array(buffer),
    });
    this.used = 0;
  }

  private take(words: number): number {
    return (this.segments.length - 1) * SEGMENT_WORDS + (this.used += words) - words;
  }

  private find(address: number): [Segment, number] {
    return [this.segments[Math.floor(address / SEGMENT_WORDS)] as Segment, address % SEGMENT_WORDS];
  }
}
