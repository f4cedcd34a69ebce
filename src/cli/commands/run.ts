import { createHash, randomBytes } from 'node:crypto';
import { readFileSync, readlinkSync } from 'node:fs';
import type { Client, Pipeline } from '#client';
import { type Context, withServer } from '../context.js';
import { exitCodeOfCounts, faultOf, usageError } from '../failure.js';
import { type Job, readersOf, runFiles, runPipeline } from '../run/calls.js';
import { findSamples } from '../run/samples.js';
import { formatOfFile, type WriteOptions, Writer } from '../run/writer.js';
import { type ImportOptions, located, orFileHint, sendSpec, specNamedBy, type SpecSource } from '../specs/source.js';
import { count, duration, FaultList, type Outcome, Progress, type Terminal } from '../terminal.js';

/** The same for all processes that see one another's ids, and for no others. */
function scopeOfIds(): Buffer {
  try {
    const hash = createHash('sha256').update(readFileSync('/proc/sys/kernel/random/boot_id'));
    return hash.update(readlinkSync('/proc/self/ns/pid')).digest();
  } catch {
    return randomBytes(8);
  }
}

const PREFIX = `run-${scopeOfIds().toString('hex', 0, 8)}`;

/** The name tells which process the pipeline belongs to. */
export const temporaryName = (pid = process.pid) => `${PREFIX}-${pid}-${randomBytes(3).toString('hex')}`;

function hasEnded(pid: number): boolean {
  try {
    return !process.kill(pid, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === 'ESRCH';
  }
}

/** Deletes the temporary pipelines of runs on this machine that were killed outright. */
export async function removeAbandoned(client: Client, signal: AbortSignal): Promise<void> {
  const call = { signal, retry_seconds: 0 };
  for (const { name } of (await client.list(call)).pipelines) {
    const pid = new RegExp(`^${PREFIX}-(\\d+)-`).exec(name)?.[1];
    // Another run may be doing the same.
    if (pid && hasEnded(Number(pid))) await client.delete(name, call).catch(() => undefined);
  }
}

interface Options extends ImportOptions, WriteOptions, Pick<Job, 'batchSize' | 'seed'> {
  parameter?: [name: string, value: string][];
  timeout?: number;
  input?: [name: string, path: string][];
}

/** Readers whose samples are counted without reading them. */
const QUICK_TO_COUNT = [
  'readers.file',
  'readers.numpy',
  'readers.coco',
  'readers.nemo_asr',
  'readers.sequence',
  'readers.parquet',
  'readers.arrow',
];

/** A copy under a name of its own, in which neither a bad sample nor an odd shape fails its neighbours. */
function copyOf(pipeline: Pipeline, { batchSize = pipeline.batch_size, seed = pipeline.seed }: Options): Pipeline {
  const outputs = pipeline.outputs.map((output) => ({ ...output, ragged: !output.concat }));
  return { ...pipeline, name: temporaryName(), batch_size: batchSize, seed, on_error: 'skip', outputs };
}

async function remove(client: Client, name: string, terminal: Terminal): Promise<void> {
  await client.delete(name, { retry_seconds: 5 }).catch((error: unknown) => {
    if (faultOf(error).code === 'pipeline_not_found') return;
    terminal.warn(`The temporary pipeline may be left on the server. "headrace delete ${name}" removes it.`);
  });
}

async function runOn(
  { terminal }: Context,
  job: Job,
  source: SpecSource | undefined,
  paths: string[],
  options: Options,
) {
  const { client, pipeline, signal } = job;
  const hasInputs = pipeline.inputs.length > 0;
  if (!hasInputs && (paths.length > 0 || options.input)) {
    throw usageError('This pipeline has no inputs: it finds its own samples. Name no files.');
  }
  if (readersOf(pipeline).length > 0 && (options.parameter || options.timeout)) {
    throw usageError('--parameter and --timeout are for calls, and this pipeline has readers.');
  }
  // A stored pipeline with inputs runs as it is, and so shows the work in its statistics.
  const used = source || !hasInputs ? copyOf(pipeline, options) : pipeline;
  if ((options.batchSize ?? 0) > used.batch_size) {
    throw usageError(`--batch-size is over the pipeline's batch_size of ${used.batch_size}.`);
  }

  const faults = new FaultList(terminal);
  const found = hasInputs ? await findSamples(pipeline, paths, options, signal) : undefined;
  const writer = new Writer(pipeline, options, found?.samples.length, faults, signal);
  const samples = found && writer.withoutResults(found.samples);
  const wanted = new Set(samples?.filter(({ name }) => writer.wants(name)).map(({ name }) => name));
  for (const fault of found?.faults ?? []) faults.add(fault);
  const progress = new Progress(terminal, 'samples', samples && wanted.size);

  let ended: Outcome | undefined;
  try {
    if (used !== pipeline) {
      await removeAbandoned(client, signal);
      await located(source, client.put(used, { signal }));
    }
    if (terminal.showsStatus && readersOf(pipeline).some((op) => QUICK_TO_COUNT.includes(op))) {
      // Only for the bar; the stream reports whatever goes wrong.
      client.index(used.name, { signal }).then(
        (census) => (progress.total = census.samples),
        () => undefined,
      );
    }
    const running = { ...job, pipeline: used };
    await writer.around(async () => {
      for await (const answer of samples ? runFiles(running, samples, wanted) : runPipeline(running)) {
        for (const fault of answer.faults) faults.add(fault);
        await writer.write(answer.results);
        progress.done += answer.results.length + answer.faults.length;
        signal.throwIfAborted();
      }
    });
  } catch (error) {
    ended = terminal.failed(signal.reason ?? error);
  } finally {
    progress.stop();
    if (used !== pipeline) await remove(client, used.name, terminal);
  }

  const [{ written, skipped }, failed, ignored] = [writer, faults.all, found?.ignored ?? []];
  const summary = [
    `Wrote ${count(written.length, 'result')} to ${options.output} in ${duration(progress.seconds)}.`,
    skipped > 0 && `Kept ${skipped} that existed.`,
    failed.length > 0 && `${failed.length} failed.`,
    ignored.length > 0 && `Passed over ${count(ignored.length, 'file')} of another kind, such as ${ignored[0]}.`,
  ];
  return {
    document: { written, skipped, failed, ignored, ...ended?.document },
    lines: ended && written.length === 0 ? [] : [summary.filter(Boolean).join(' ')],
    exitCode: ended?.exitCode ?? exitCodeOfCounts(written.length + skipped, failed.length),
  };
}

export async function run(context: Context, target: string, paths: string[], options: Options): Promise<Outcome> {
  // A wrong output is refused before a server is started for nothing.
  if ((formatOfFile(options) ?? options.format) === 'png') await context.buildEngine();
  const source = await specNamedBy(target, context.host, options);
  return withServer(context, source ? undefined : target, async (client, signal) => {
    const pipeline = source
      ? (await sendSpec(client, source, { ...options, dryRun: true, listsFiles: false, signal })).pipeline
      : await orFileHint(target, client.get(target, { signal }));
    const { batchSize, seed } = options;
    const each = {
      parameters: options.parameter && Object.fromEntries(options.parameter),
      timeout_seconds: options.timeout,
    };
    return runOn(context, { client, pipeline, signal, batchSize, seed, each }, source, paths, options);
  });
}
