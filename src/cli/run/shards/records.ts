// A job's files in its store. A shard counts as done once it and its receipt are there, and agree on its size.
// Whoever makes a shard makes the same bytes, so workers need no locks.
import { isDeepStrictEqual } from 'node:util';
import { isRecord } from '../../../base/records.js';
import { Failure, type Fault, newerFormat } from '../../failure.js';
import { digestOf, glimpseOf, inspect, stampOf } from '../files.js';
import type { ShardFormat } from '../formats/index.js';
import { textOfKey } from '../formats/packer.js';
import type { Recipe } from '../recipe.js';
import type { Sample } from '../samples.js';
import { RECORDS, type Store } from '../stores/store.js';

const FORMAT = 1;
export const MANIFEST = '_manifest.json';
const JOB = `${RECORDS}/job.json`;
export const SHARD = /^shard-\d{6,}\.(tar|parquet|safetensors)$/;
const REQUESTS_AT_ONCE = 32;
const SAMPLES_GLIMPSED = 4;

/** What all workers and all runs of a job must agree on. */
export interface Identity extends Recipe {
  shard_format: ShardFormat;
  shard_size: number;
  /** A hash of the inputs' names. */
  listing: string;
  /** Readers divide their samples by it. Named files are divided by shard, so that any number of workers will do. */
  workers: number | null;
}

export interface Description {
  pipeline: string;
  revision: string;
  spec: object;
  classes?: string[];
}

export interface SampleFailure {
  key: string;
  code: string;
  detail: string;
}

export const failureOf = ({ file = '', code, detail }: Fault): SampleFailure => ({
  key: textOfKey(file),
  code,
  detail,
});

/** Where a reader's stream goes on: so many samples into the batch after that checkpoint. */
export interface Place {
  checkpoint?: string;
  skip: number;
}

export interface Receipt {
  samples: number;
  /** 0 for a shard without a good sample, which has no file. */
  bytes: number;
  failures: SampleFailure[];
  /** A hash of its input files' sizes and times. */
  inputs?: string;
  /** Of named files: a hash of a few of their bytes, by which workers tell that they have the same files. */
  glimpse?: string;
  /** Of readers, unless this is the worker's last shard. */
  next?: Place;
}

export const inputsOf = (samples: Sample[]) => digestOf(samples.map(({ paths }) => stampOf(paths.map(inspect))));

export const glimpseAt = (samples: Sample[]) =>
  digestOf(samples.slice(0, SAMPLES_GLIMPSED).map(({ paths }) => paths.map(inspect).map(glimpseOf)));

const DIFFERENCES: Record<keyof Identity, string> = {
  spec: 'another spec',
  parameters: 'other parameters',
  outputs: 'other outputs',
  seed: 'another seed',
  batch_size: 'another batch size',
  shard_format: 'another --format',
  shard_size: 'another --shard-size',
  listing: 'another list of input files',
  workers: 'another number of workers',
};

const baseOf = (number: number) => `shard-${String(number).padStart(6, '0')}`;
export const receiptFileOf = (number: number) => `${RECORDS}/${baseOf(number)}.json`;
const textOf = (document: object) => `${JSON.stringify({ format: FORMAT, ...document }, null, 2)}\n`;

async function inGroups<T, R>(items: T[], work: (item: T) => Promise<R>): Promise<R[]> {
  const results: R[] = [];
  for (let at = 0; at < items.length; at += REQUESTS_AT_ONCE)
    results.push(...(await Promise.all(items.slice(at, at + REQUESTS_AT_ONCE).map(work))));
  return results;
}

export class Records {
  private readonly id: string;
  private sizes = new Map<string, number>();
  private receipts = new Set<string>();

  constructor(
    private readonly store: Store,
    private readonly identity: Identity,
  ) {
    this.id = digestOf(identity);
  }

  fileOf(number: number): string {
    return `${baseOf(number)}.${this.identity.shard_format}`;
  }

  /** Begins the job in the store, or joins it. It throws if the store holds another. */
  async join(description: Description, startsOver: boolean): Promise<void> {
    await this.look();
    if (startsOver) await this.clear();
    // A job's record comes before its shards, so it is read after they were listed.
    if (!(await this.read(JOB))) {
      const [stray] = this.results();
      if (stray !== undefined) throw this.refusal(`It holds ${stray}, but no record of what made that.`);
      await this.store.create(JOB, textOf({ identity: this.identity, ...description }));
    }
    const { identity } = await this.job();
    const fields = Object.keys(DIFFERENCES) as (keyof Identity)[];
    const field = fields.find((name) => !isDeepStrictEqual(identity[name], this.identity[name]));
    if (field === undefined) return;
    const values = /^(spec|listing)$/.test(field)
      ? ''
      : ` (${JSON.stringify(identity[field])}, not ${JSON.stringify(this.identity[field])})`;
    throw this.refusal(`Its job was begun with ${DIFFERENCES[field]}${values}.`);
  }

  /** The receipts of those of a worker's shards that were done when the store was last listed. */
  done(index = 0, count = 1): Promise<Map<number, Receipt>> {
    return this.receiptsOf(this.signed().filter((number) => number % count === index));
  }

  /** The same for one shard of some other worker. */
  doneByAnother(index: number, count: number): Promise<Map<number, Receipt>> {
    const others = this.signed().filter((number) => number % count !== index);
    return this.receiptsOf(others.slice(0, 1));
  }

  /** Takes back the job's record if nothing has come of it. */
  async abandon(): Promise<void> {
    await this.look();
    if (this.signed().length + this.results().length === 0) await this.store.remove(JOB);
  }

  /** Before a shard is made again. */
  async withdrawManifest(): Promise<void> {
    if (this.sizes.delete(MANIFEST)) await this.store.remove(MANIFEST);
  }

  /** Once its file has been published. */
  async sign(number: number, receipt: Receipt): Promise<void> {
    if (receipt.bytes === 0 && this.sizes.has(this.fileOf(number))) await this.store.remove(this.fileOf(number));
    await this.store.write(receiptFileOf(number), textOf({ job: this.id, ...receipt }));
  }

  /**
   * Writes the manifest if all workers are done. Each asks after its last receipt, so at least one finds them all.
   * It then gives the job's number of good samples.
   * @param total The number of shards, unless readers decide that.
   * @param check Throws if the shards do not belong together.
   */
  async conclude(
    total: number | undefined,
    unlisted: SampleFailure[],
    check: (done: Map<number, Receipt>) => void,
  ): Promise<number | undefined> {
    await this.look();
    const numbers = total === undefined ? await this.numbersOfReaders() : Array.from({ length: total }, (_, at) => at);
    if (!numbers?.every((number) => this.receipts.has(`${baseOf(number)}.json`))) return undefined;
    const done = await this.done();
    const receipts = numbers.flatMap((number) =>
      done.has(number) ? { ...(done.get(number) as Receipt), number } : [],
    );
    if (receipts.length < numbers.length) return undefined;
    check(done);

    const { identity, ...description } = await this.job();
    const failures = [...unlisted, ...receipts.flatMap((receipt) => receipt.failures)];
    const shards = receipts
      .filter(({ bytes }) => bytes > 0)
      .map(({ number, samples, bytes }) => ({ file: this.fileOf(number), samples, bytes }));
    const counts = { samples: shards.reduce((sum, { samples }) => sum + samples, 0), failed: failures.length };
    const { parameters, shard_format, shard_size } = identity;
    await this.store.write(
      MANIFEST,
      textOf({ ...counts, shard_format, shard_size, parameters, ...description, shards, failures }),
    );
    await this.store.sweep('shard-');
    return counts.samples;
  }

  refusal(cause: string): Failure {
    const remedy = 'Name another output, or give --overwrite to remove them and start over.';
    return new Failure('other_results', `${cause} ${remedy}`, { file: this.store.pathOf('') });
  }

  /** The numbers of the shards that have a receipt, in order. */
  private signed(): number[] {
    const numbers = [...this.receipts].flatMap((name) => /^shard-(\d+)\.json$/.exec(name)?.slice(1).map(Number) ?? []);
    return numbers.sort((a, b) => a - b);
  }

  private async receiptsOf(numbers: number[]): Promise<Map<number, Receipt>> {
    const receipts = await inGroups(numbers, async (number) => [number, await this.receiptOf(number)] as const);
    return new Map(receipts.filter((entry): entry is [number, Receipt] => entry[1] !== undefined));
  }

  /** Undefined while some worker has not come to its end. */
  private async numbersOfReaders(): Promise<number[] | undefined> {
    const count = this.identity.workers ?? 1;
    const runs = Array.from({ length: count }, (_, index) => {
      const own = [];
      for (let number = index; this.receipts.has(`${baseOf(number)}.json`); number += count) own.push(number);
      return own;
    });
    for (const own of runs) {
      const last = own.length > 0 ? await this.receiptOf(own.at(-1) as number) : undefined;
      if (!last || last.next) return undefined;
    }
    return runs.flat().sort((a, b) => a - b);
  }

  /** Receipts first, so that each one that is seen has its shard listed too. */
  private async look(): Promise<void> {
    this.receipts = new Set((await this.store.list(RECORDS)).keys());
    this.sizes = await this.store.list('');
  }

  private results(): string[] {
    return [...this.sizes.keys()].filter((name) => name === MANIFEST || SHARD.test(name)).sort();
  }

  /** The job's record goes last, so that a run that is killed meanwhile leaves nothing without one. */
  private async clear(): Promise<void> {
    await this.withdrawManifest();
    const receipts = [...this.receipts].filter((name) => name.startsWith('shard-')).map((name) => `${RECORDS}/${name}`);
    for (const names of [receipts, this.results(), [JOB]]) await inGroups(names, (name) => this.store.remove(name));
    await this.look();
  }

  private async job(): Promise<Description & { identity: Identity }> {
    const job = await this.read(JOB);
    if (isRecord(job?.identity)) return job as unknown as Description & { identity: Identity };
    throw new Failure('storage_failed', "The job's record has gone. Run again.", { file: this.store.pathOf(JOB) });
  }

  private async receiptOf(number: number): Promise<Receipt | undefined> {
    const { job = this.id, ...receipt } = (await this.read(receiptFileOf(number))) ?? {};
    if (job !== this.id) throw this.refusal(`Another job made ${this.fileOf(number)}.`);
    return receipt.bytes === (this.sizes.get(this.fileOf(number)) ?? 0) ? (receipt as unknown as Receipt) : undefined;
  }

  private async read(name: string): Promise<Record<string, unknown> | undefined> {
    const text = await this.store.read(name);
    if (text === undefined) return undefined;
    let document: unknown;
    try {
      document = JSON.parse(text);
    } catch {
      throw this.refusal(`${name} is damaged.`);
    }
    if (isRecord(document) && document.format === FORMAT) return document;
    if (isRecord(document) && Number(document.format) > FORMAT)
      throw newerFormat(this.store.pathOf(name), Number(document.format), FORMAT);
    throw this.refusal(`${name} is damaged.`);
  }
}
