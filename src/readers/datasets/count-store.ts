import { createHash } from 'node:crypto';
import { appendFile, mkdir, open } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { crc32 } from 'node:zlib';
import { replaceFile } from '../../base/files.js';
import { type Block, prepared, type ReaderMemory } from '../memory.js';
import { mix } from '../order/permutation.js';

/** The format's version is in the name, so that no release overwrites another's. */
const EXTENSION = '.index-v2';
const FORMAT_1_EXTENSION = '.index-v1';
/** A key of two words, a seal, and the file's measure: little-endian uint32 each. */
const RECORD_WORDS = 4;
const RECORD_BYTES = RECORD_WORDS * Uint32Array.BYTES_PER_ELEMENT;
const RECORDS_A_READ = 16_384;
const FLUSH_MS = 1000;
/** A video's measure is twice its frames, and one more if it is truncated. */
const MEASURE_OF_ONE_FRAME = 3;

function keyOf(text: string): [number, number] {
  let hash = 0x811c9dc5;
  for (let at = 0; at < text.length; at++) hash = Math.imul(hash ^ text.charCodeAt(at), 0x01000193);
  return [crc32(text), hash >>> 0];
}

/** Binds a measure to its file's version, so that a damaged record fits no file. Never 0. */
const sealOf = (version: number, measure: number) => mix(version, measure) || 1;

/**
 * What has been counted of a dataset, kept across restarts: a log in which a later record of a key wins. It is only a
 * cache, so a fault in reading or writing it costs time and nothing else.
 */
export class IndexFile {
  /** In the file, superseded ones included. */
  records = 0;
  /** What was read came from an index of format 1, and is not in this one until `replace`. */
  isOfFormat1 = false;
  private readonly path: string;
  private readonly format1Path: string | undefined;
  private unwritten: number[] = [];
  private flushedAt = performance.now();
  private writing: Promise<unknown> = Promise.resolve();

  /** `identity` says which dataset it is, and what was counted. */
  constructor(stateDir: string, identity: string, takesFormat1: boolean) {
    const name = createHash('sha256').update(identity).digest('hex').slice(0, 32);
    this.path = join(stateDir, 'indexes', name + EXTENSION);
    this.format1Path = takesFormat1 ? join(stateDir, 'indexes', name + FORMAT_1_EXTENSION) : undefined;
  }

  /** Oldest first, some at a time. A record that a crash tore is cut off. */
  async *read(): AsyncGenerator<Uint32Array> {
    const own = await open(this.path, 'r+')
      .catch(() => open(this.path))
      .catch(() => undefined);
    const file =
      own ?? (this.format1Path === undefined ? undefined : await open(this.format1Path).catch(() => undefined));
    if (!file) return;
    this.isOfFormat1 = !own;
    try {
      const words = new Uint32Array(RECORDS_A_READ * RECORD_WORDS);
      for (;;) {
        const { bytesRead } = await file
          .read(words, 0, words.byteLength, this.records * RECORD_BYTES)
          .catch(() => ({ bytesRead: 0 }));
        const count = Math.floor(bytesRead / RECORD_BYTES);
        if (count === 0 && bytesRead > 0) await file.truncate(this.records * RECORD_BYTES).catch(() => undefined);
        if (count === 0) return;
        this.records += count;
        // Format 1 has the bare version in the seal's place.
        for (let at = 2; !own && at < count * RECORD_WORDS; at += RECORD_WORDS)
          words[at] = sealOf(words[at] ?? 0, words[at + 1] ?? 0);
        yield words.subarray(0, count * RECORD_WORDS);
      }
    } finally {
      await file.close();
    }
  }

  add(record: number[]): void {
    this.unwritten.push(...record);
    this.records++;
    if (performance.now() - this.flushedAt > FLUSH_MS) void this.flush();
  }

  flush(): Promise<unknown> {
    const words = Uint32Array.from(this.unwritten);
    [this.unwritten, this.flushedAt] = [[], performance.now()];
    return words.length === 0 ? this.writing : this.inTurn(() => appendFile(this.path, new Uint8Array(words.buffer)));
  }

  replace(words: Uint32Array): Promise<unknown> {
    [this.records, this.isOfFormat1] = [words.length / RECORD_WORDS, false];
    return this.inTurn(() => replaceFile(this.path, words));
  }

  private inTurn(write: () => Promise<void>): Promise<unknown> {
    const work = () => mkdir(dirname(this.path), { recursive: true }).then(write);
    return (this.writing = this.writing.then(work).catch(() => undefined));
  }
}

/** A few milliseconds of the thread. */
const FILES_A_TURN = 2048;
/** A log is rewritten once it has this many records for each file. */
const MAX_RECORDS_A_FILE = 3;
const WORD_BYTES = Uint32Array.BYTES_PER_ELEMENT;

/** Each file's measure and the version that it was taken of, in pool memory and in the index file. */
export class CountStore {
  private readonly measures: Uint32Array;
  /** As `sealOf` gives them, and 0 where there is no measure. */
  private readonly seals: Uint32Array;

  private constructor(
    private readonly block: Block,
    private readonly file: IndexFile,
    private readonly textOf: (index: number) => string,
  ) {
    const words = new Uint32Array(block.bytes.buffer).fill(0);
    [this.measures, this.seals] = [words.subarray(0, words.length / 2), words.subarray(words.length / 2)];
  }

  /** `textOf` tells a file from any other, whatever its place in the list. */
  static async open(
    count: number,
    textOf: (index: number) => string,
    file: IndexFile,
    memory: ReaderMemory,
    samplesIn: (measure: number) => number,
  ) {
    const store = new CountStore(await memory.allocate(2 * count * WORD_BYTES, 'sample counts'), file, textOf);
    return prepared(store, async () => {
      await store.load(memory);
      if (!file.isOfFormat1) return;
      // Format 1 counted a video's first track, which may be a thumbnail. A stream notices a wrong count when it reads
      // the file, but it never opens one that seems to have no sample.
      store.measures.forEach((measure, index) => {
        if (measure <= MEASURE_OF_ONE_FRAME || samplesIn(measure) === 0) store.seals[index] = 0;
      });
      await store.save();
    });
  }

  /** Undefined if the file was measured in another version, or its record is damaged. */
  get(index: number, version: number): number | undefined {
    const measure = this.measures[index] ?? 0;
    return this.seals[index] === sealOf(version, measure) ? measure : undefined;
  }

  /** A version of 0 forgets the measure. */
  set(index: number, version: number, measure: number): void {
    const seal = version && sealOf(version, measure);
    if (seal === this.seals[index] && measure === this.measures[index]) return;
    [this.seals[index], this.measures[index]] = [seal, measure];
    this.file.add([...keyOf(this.textOf(index)), seal, measure]);
  }

  async forgetAll(): Promise<void> {
    this.seals.fill(0);
    await this.file.flush();
    await this.file.replace(new Uint32Array());
  }

  async save(): Promise<void> {
    const { file, seals, measures } = this;
    await file.flush();
    if (!file.isOfFormat1 && file.records < MAX_RECORDS_A_FILE * seals.length) return;
    const words = new Uint32Array(seals.length * RECORD_WORDS);
    await this.forEachKey((index, key) =>
      words.set([...key, seals[index] ?? 0, measures[index] ?? 0], index * RECORD_WORDS),
    );
    await file.replace(words);
  }

  async close(): Promise<void> {
    await this.file.flush();
    this.block.release();
  }

  private async forEachKey(visit: (index: number, key: [number, number]) => void): Promise<void> {
    for (let index = 0; index < this.seals.length; index++) {
      visit(index, keyOf(this.textOf(index)));
      if (index % FILES_A_TURN === FILES_A_TURN - 1) await setImmediate();
    }
  }

  /** Through a hash table of the files' keys, whose chains also hold a file that is listed twice. */
  private async load(memory: ReaderMemory): Promise<void> {
    const count = this.seals.length;
    let table: Block | undefined;
    try {
      for await (const records of this.file.read()) {
        const isNew = !table;
        table ??= await memory.allocate(3 * count * WORD_BYTES, 'sample counts');
        const [heads, links, checks] = [0, 1, 2].map(
          (part) => new Uint32Array(table?.bytes.buffer as ArrayBuffer, part * count * WORD_BYTES, count),
        ) as [Uint32Array, Uint32Array, Uint32Array];
        if (isNew) {
          heads.fill(0);
          await this.forEachKey((index, [bucket, check]) => {
            memory.signal.throwIfAborted();
            [links[index], checks[index], heads[bucket % count]] = [heads[bucket % count] ?? 0, check, index + 1];
          });
        }
        for (let at = 0; at < records.length; at += RECORD_WORDS) {
          const [bucket = 0, check, seal = 0, measure = 0] = records.subarray(at, at + RECORD_WORDS);
          for (let next = heads[bucket % count]; next; next = links[next - 1]) {
            if (checks[next - 1] === check) [this.seals[next - 1], this.measures[next - 1]] = [seal, measure];
          }
        }
      }
    } finally {
      table?.release();
    }
  }
}
