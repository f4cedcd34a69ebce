import { basename, join, resolve } from 'node:path';
import { Failure, faultOf, usageError } from '../failure.js';
import type { FaultList } from '../progress.js';
import { type Destination, isImage, type Shards, type WriteOptions } from './destination.js';
import { classesOf, Labeller } from './labels.js';
import { Origins } from './origins.js';
import type { Output, Result } from './results.js';
import type { Listing, Sample } from './samples.js';
import { exists, OneFile, SampleFiles, type Sink } from './sinks.js';
import { isS3, openStore } from './stores/open.js';

const WRITES_AT_ONCE = 16;
/** Where readers have not been counted. */
const USUAL_SAMPLES = 1000;

interface Writing {
  destination: Exclude<Destination, Shards>;
  options: WriteOptions;
  outputs: Output[];
  listing: Listing | undefined;
  /** A hash of the recipe. */
  recipe: string;
  faults: FaultList;
  env: NodeJS.ProcessEnv;
  signal: AbortSignal;
}

const inTheWay = (file: string, flags: string) =>
  new Failure('output_exists', `It exists. Give ${flags}, or name another output.`, { file });

async function oneFileFor({ destination: { format }, options, outputs, listing, env, signal }: Writing): Promise<Sink> {
  const { output, overwrite, only } = options;
  const remote = isS3(output) ? await openStore(output.slice(0, output.lastIndexOf('/')), env, signal) : undefined;
  let sink: Sink;
  if (isImage(format)) {
    if ((listing?.count ?? Infinity) > 1)
      throw usageError(`A .${format} file holds one sample. Name a folder, with --format ${format}.`);
    sink = new SampleFiles(() => output, format, outputs);
  } else {
    // A table or an archive is like a shard. An array or a frame holds just the outputs, under the paths as given.
    const isShard = listing && (format === 'tar' || format === 'parquet');
    const labeller = new Labeller(outputs, isShard && only === undefined ? classesOf(listing, outputs) : undefined);
    const rowOf = (result: Result) => (isShard ? labeller.rowOf(result) : result);
    const packing = { outputs: labeller.outputs, expected: listing?.count ?? USUAL_SAMPLES, rowOf };
    sink = new OneFile(output, format, packing, remote, signal);
  }
  for (const file of overwrite ? [] : sink.filesOf('')) {
    if (remote ? (await remote.sizeOf(basename(file))) !== undefined : exists(file))
      throw inTheWay(file, '--overwrite');
  }
  return sink;
}

/** Writes a file for each sample, or one for all, and replaces nothing unless that was asked for. */
export class Writer {
  readonly written: { key: string; files: string[] }[] = [];
  skipped = 0;

  /** @param origins Only for a folder. */
  private constructor(
    private readonly writing: Writing,
    private readonly sink: Sink,
    private readonly origins?: Origins,
  ) {}

  static async open(writing: Writing): Promise<Writer> {
    const { destination, options, outputs, recipe } = writing;
    if (destination.kind === 'file') return new Writer(writing, await oneFileFor(writing));
    const { format } = destination;
    const origins = new Origins(options.output, recipe);
    if (options.skipExisting) await origins.load();
    return new Writer(
      writing,
      new SampleFiles((name) => join(options.output, `${name}.${format}`), format, outputs),
      origins,
    );
  }

  /** Results that an earlier run has left among its inputs are no samples. */
  withoutResults(samples: Sample[]): Sample[] {
    if (!this.origins) return samples;
    const results = new Set(samples.flatMap(({ name }) => this.sink.filesOf(name).map((file) => resolve(file))));
    return samples.filter(({ key }) => !results.has(resolve(key)));
  }

  /** Whether a sample is still to be made. It throws if a result is in the way, or something else made it. */
  wants(name: string, stampOf: () => string | undefined): boolean {
    const {
      origins,
      writing: { options },
    } = this;
    if (!origins || options.overwrite) return true;
    const files = this.sink.filesOf(name);
    const there = files.filter(exists);
    if (there[0] === undefined) return true;
    if (!options.skipExisting) throw inTheWay(there[0], '--overwrite or --skip-existing');
    const stamp = stampOf();
    if (there.filter((file) => origins.vouchesFor(file, stamp)).length < files.length) return true;
    this.skipped++;
    return false;
  }

  async write(results: Result[]): Promise<void> {
    const { sink, origins } = this;
    const step = origins ? WRITES_AT_ONCE : 1;
    for (let start = 0; start < results.length; start += step) {
      const group = results.slice(start, start + step).filter(({ name, stamp }) => this.wants(name, () => stamp));
      await origins?.begin(group.flatMap(({ name }) => sink.filesOf(name)));
      // All end before any error is thrown, so that no draft stays behind.
      const ends = await Promise.allSettled(group.map((result) => sink.add(result)));
      const made = group.filter((_, at) => ends[at]?.status === 'fulfilled');
      this.written.push(...made.map(({ key, name }) => ({ key, files: sink.filesOf(name) })));
      await origins?.record(made.flatMap(({ name, stamp }) => sink.filesOf(name).map((file) => ({ file, stamp }))));
      for (const end of ends) {
        if (end.status === 'fulfilled') continue;
        if (faultOf(end.reason).code !== 'unfit_result') throw end.reason;
        this.writing.faults.add(faultOf(end.reason));
      }
    }
  }

  /** Runs `work`, which writes. One file for all samples appears only if that ends well. */
  async around(work: () => Promise<void>): Promise<void> {
    try {
      await work();
      await this.sink.finish?.();
    } catch (error) {
      if (this.sink instanceof OneFile) this.written.length = 0;
      throw error;
    } finally {
      await this.sink.close?.();
    }
  }
}
