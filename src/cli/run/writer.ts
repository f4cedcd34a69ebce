import { extname, join, resolve } from 'node:path';
import type { Pipeline } from '#client';
import { listOf, quote } from '../../errors/wording.js';
import { Failure, faultOf, usageError } from '../failure.js';
import type { FaultList } from '../terminal.js';
import type { Result } from './calls.js';
import type { Sample } from './samples.js';
import { BatchFile, exists, type Format, SampleFiles, type Sink } from './sinks.js';

const WRITES_AT_ONCE = 16;

export interface WriteOptions {
  output: string;
  format?: Format;
  only?: string;
  overwrite?: boolean;
  skipExisting?: boolean;
}

/** The format of an output that is one file. */
export function formatOfFile({ output, format, skipExisting }: WriteOptions): Format | undefined {
  if (output === '' || output === '-') throw usageError('-o takes a folder or a file.');
  if (/^[a-z][a-z\d+.-]*:\/\//i.test(output)) {
    throw usageError(`-o takes a local folder or file, and ${quote(output)} is a URL.`);
  }
  const own = output.endsWith('/') ? '' : extname(output).slice(1).toLowerCase();
  if (/^(npz|pth?|jpe?g|webp|jsonl?|csv|h5|hdf5|parquet|arrow|tfrecords?|tar|t?gz|zip|wav|mp4)$/.test(own)) {
    throw usageError(`-o takes a .safetensors, .npy or .png file. If ${quote(output)} is a folder, end it in "/".`);
  }
  if (own !== 'safetensors' && own !== 'npy' && own !== 'png') return undefined;
  if (format !== undefined && format !== own) throw usageError(`--format ${format} does not fit ${quote(output)}.`);
  if (skipExisting) throw usageError('--skip-existing is for an output that is a folder.');
  return own;
}

function sinkFor({ plan }: Pipeline, options: WriteOptions, samples: number | undefined, signal: AbortSignal): Sink {
  const { output, only, format = 'safetensors' } = options;
  const outputs = plan.outputs.filter(({ name }) => name === (only ?? name));
  const [names, known] = [outputs.map(({ name }) => name), listOf(plan.outputs.map(({ name }) => name))];
  if (names.length === 0) throw usageError(`The pipeline has no output ${quote(only)}. It has ${known}.`);

  const own = formatOfFile(options);
  if (own === undefined) return new SampleFiles((name) => join(output, `${name}.${format}`), format, names);
  if (own !== 'safetensors' && names.length > 1) {
    throw usageError(`A .${own} file holds one output. Choose with --only among ${known}.`);
  }
  if (own !== 'png') return new BatchFile(output, own === 'npy', outputs, signal);
  if ((samples ?? Infinity) > 1) throw usageError('A .png file holds one sample. Name a folder, with --format png.');
  return new SampleFiles(() => output, own, names);
}

/** Writes results, and replaces nothing unless that was asked for. */
export class Writer {
  readonly written: { key: string; files: string[] }[] = [];
  skipped = 0;
  private readonly sink: Sink;
  private readonly isOneFile: boolean;

  /** @param samples How many there will be, if that is known. */
  constructor(
    pipeline: Pipeline,
    private readonly options: WriteOptions,
    samples: number | undefined,
    private readonly faults: FaultList,
    signal: AbortSignal,
  ) {
    this.sink = sinkFor(pipeline, options, samples, signal);
    this.isOneFile = formatOfFile(options) !== undefined;
    if (this.isOneFile) this.wants('');
  }

  /** Results that an earlier run has left among its inputs are no samples. */
  withoutResults(samples: Sample[]): Sample[] {
    if (this.isOneFile) return samples;
    const results = new Set(samples.flatMap(({ name }) => this.sink.filesOf(name).map((file) => resolve(file))));
    return samples.filter(({ key }) => !results.has(resolve(key)));
  }

  /** Whether a sample is still to be made. It throws if its result is in the way. */
  wants(name: string): boolean {
    const { overwrite, skipExisting } = this.options;
    const files = this.sink.filesOf(name);
    const [first, ...others] = overwrite ? [] : files.filter(exists);
    if (first === undefined) return true;
    const remedy = `Give --overwrite${this.isOneFile ? '' : ' or --skip-existing'}, or name another output.`;
    if (!skipExisting) throw new Failure('output_exists', `It exists. ${remedy}`, { file: first });
    if (1 + others.length < files.length) return true;
    this.skipped++;
    return false;
  }

  async write(results: Result[]): Promise<void> {
    const step = this.isOneFile ? 1 : WRITES_AT_ONCE;
    for (let start = 0; start < results.length; start += step) {
      const group = results.slice(start, start + step).filter(({ name }) => this.wants(name));
      // All end before any error is thrown, so that no draft stays behind.
      const ends = await Promise.allSettled(group.map((result) => this.sink.add(result)));
      for (const [at, { key, name }] of group.entries()) {
        if (ends[at]?.status === 'fulfilled') this.written.push({ key, files: this.sink.filesOf(name) });
      }
      for (const end of ends) {
        if (end.status === 'fulfilled') continue;
        if (faultOf(end.reason).code !== 'unfit_result') throw end.reason;
        this.faults.add(faultOf(end.reason));
      }
    }
  }

  /** Runs `work`, which writes. One file for all samples appears only if that ends well. */
  async around(work: () => Promise<void>): Promise<void> {
    try {
      await work();
      await this.sink.finish?.();
    } catch (error) {
      if (this.sink instanceof BatchFile) this.written.length = 0;
      throw error;
    } finally {
      await this.sink.close?.();
    }
  }
}
