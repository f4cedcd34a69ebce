import { extname } from 'node:path';
import { listOf, quote } from '../../errors/wording.js';
import { usageError } from '../failure.js';
import type { ShardFormat } from './formats/index.js';
import type { Output } from './results.js';
import { isS3 } from './stores/open.js';

export type SampleFormat = 'safetensors' | 'npy' | 'png' | 'jpg';
export type Format = SampleFormat | ShardFormat;

export interface WriteOptions {
  output: string;
  format?: Format;
  only?: string;
  overwrite?: boolean;
  skipExisting?: boolean;
  shardSize?: number;
  shard?: string;
}

/** One of the processes that share a job. */
export interface Worker {
  index: number;
  count: number;
}

export interface Shards {
  kind: 'shards';
  format: ShardFormat;
  /** In samples. */
  size: number;
  worker: Worker;
}

export type Destination = { kind: 'samples'; format: SampleFormat } | { kind: 'file'; format: Format } | Shards;

const SHARD_SIZE = 1000;
/** As many as a reader's stream takes. */
const MOST_WORKERS = 65_536;
const FORMATS: readonly string[] = ['safetensors', 'npy', 'png', 'jpg', 'tar', 'parquet'] satisfies Format[];
const OTHER_FILES = /^(npz|pth?|jpeg|webp|jsonl?|csv|h5|hdf5|arrow|tfrecords?|t?gz|zst|zip|wav|mp4)$/;

export const isImage = (format: string) => format === 'png' || format === 'jpg';

/** Kubernetes gives an Indexed Job's pod its index. The Job must add the count, which is also how it opts in. */
function workerOf({ shard }: WriteOptions, env: NodeJS.ProcessEnv): Worker | undefined {
  if (shard === undefined && !env.JOB_COMPLETIONS) return undefined;
  const text = shard ?? `${env.JOB_COMPLETION_INDEX ?? ''}/${env.JOB_COMPLETIONS}`;
  const [index = 0, count = 0] = /^\s*(\d+)\s*\/\s*(\d+)\s*$/.exec(text)?.slice(1).map(Number) ?? [];
  if (index < count && count <= MOST_WORKERS) return { index, count };
  const subject = shard === undefined ? 'JOB_COMPLETION_INDEX/JOB_COMPLETIONS' : '--shard';
  throw usageError(`${subject} must be K/N, with K from 0 to N - 1 and N up to ${MOST_WORKERS}, not ${quote(text)}.`);
}

/** What the command line asks to be written. */
export function destinationOf(options: WriteOptions, env: NodeJS.ProcessEnv): Destination {
  const { output, format, shardSize, overwrite, skipExisting } = options;
  if (output === '' || output === '-') throw usageError('-o takes a folder or a file.');
  // A tool that tidies paths leaves one slash of the two, and fsspec and WebDataset put more before the scheme.
  if (/^\s*[a-z][a-z\d+.-]+:[/\\]|:\/\//i.test(output) && !/^s3:\/\/[^/]/i.test(output))
    throw usageError(`-o takes a local path or s3://BUCKET/PREFIX, and ${quote(output)} is another kind of URL.`);

  const worker = workerOf(options, env);
  const isFolder = output.endsWith('/') || /^s3:\/\/[^/]*$/i.test(output);
  const own = isFolder ? '' : extname(output).slice(1).toLowerCase();
  const orFolder = `If ${quote(output)} is a folder, end it in "/".`;
  if (OTHER_FILES.test(own)) throw usageError(`-o takes a file that ends in one of ${listOf(FORMATS)}. ${orFolder}`);
  if (FORMATS.includes(own)) {
    if (format !== undefined && format !== own) throw usageError(`--format ${format} does not fit ${quote(output)}.`);
    if (skipExisting) throw usageError('--skip-existing is for an output that is a folder.');
    if (worker || shardSize) throw usageError(`Shards go to a folder. ${orFolder}`);
    if (isImage(own) && isS3(output)) throw usageError(`A .${own} file must be local.`);
    return { kind: 'file', format: own as Format };
  }

  const chosen = format ?? 'safetensors';
  const isSharded = worker !== undefined || shardSize !== undefined || isS3(output);
  if (!isSharded && chosen !== 'tar' && chosen !== 'parquet') return { kind: 'samples', format: chosen };
  if (chosen === 'npy' || isImage(chosen))
    throw usageError(`--format ${chosen} gives a local file for each sample. Shards are tar, parquet or safetensors.`);
  if (overwrite && (worker?.count ?? 1) > 1)
    throw usageError("With --overwrite, workers would remove one another's shards. Empty the output first.");
  return { kind: 'shards', format: chosen, size: shardSize ?? SHARD_SIZE, worker: worker ?? { index: 0, count: 1 } };
}

/** The outputs to write, once it is plain that the destination can hold them. */
export function chosenOutputs(all: Output[], { only }: WriteOptions, { kind, format }: Destination): Output[] {
  // Without its counts, nobody could tell the samples of a joined tensor apart.
  const isJoined =
    kind !== 'samples' && format === 'safetensors' && all.some(({ name, concat }) => name === only && concat);
  const outputs = all.filter(({ name }) => name === (only ?? name) || (isJoined && name === `${only}.counts`));
  const known = listOf(all.map(({ name }) => name));
  if (outputs.length === 0) throw usageError(`The pipeline has no output ${quote(only)}. It has ${known}.`);
  if (kind === 'file' && (format === 'npy' || isImage(format)) && outputs.length > 1)
    throw usageError(`A .${format} file holds one output. Choose with --only among ${known}.`);
  const raw = format === 'jpg' && outputs.find(({ extensions }) => !extensions?.includes(format));
  if (raw)
    throw usageError(
      `Output ${quote(raw.name)} is no JPEG file. End it with encoders.jpeg, or choose another with --only.`,
    );
  const taken = outputs.find(({ name }) => name === (format === 'parquet' ? 'key' : format === 'tar' && 'key.txt'));
  if (taken) throw usageError(`In ${format}, ${quote(taken.name)} holds each sample's key. Rename that output.`);
  return outputs;
}
