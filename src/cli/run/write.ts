// The two ways in which a run is carried out and reported.
import type { Pipeline } from '#client';
import { loadSettings } from '../../settings.js';
import type { Context } from '../context.js';
import { exitCodeOfCounts, Failure, type Fault, usageError } from '../failure.js';
import { FaultList, Progress } from '../progress.js';
import { count, duration } from '../layout.js';
import type { Outcome } from '../terminal.js';
import { FileCalls, type Job } from './calls.js';
import type { Destination, Shards, WriteOptions } from './destination.js';
import { readersOf, runPipeline, shardsReadBy } from './epoch.js';
import { digestOf, inspect, stampOf } from './files.js';
import { textOfKey } from './formats/packer.js';
import { classesOf } from './labels.js';
import type { Recipe } from './recipe.js';
import type { Output } from './results.js';
import type { Listing } from './samples.js';
import { MANIFEST, type Receipt, SHARD } from './shards/records.js';
import { ShardWorker } from './shards/worker.js';
import { openStore } from './stores/open.js';
import type { Store } from './stores/store.js';
import { Writer } from './writer.js';

export interface Run {
  context: Context;
  job: Job;
  /** As the user gave it. The job's may be a copy. */
  pipeline: Pipeline;
  options: WriteOptions;
  outputs: Output[];
  /** Unless the pipeline has no inputs. */
  listing: Listing | undefined;
  recipe: Recipe;
}

const CALLS_IN_FLIGHT = 4;

/** Readers whose samples are counted without reading them. */
const QUICK_TO_COUNT = /readers\.(file|numpy|coco|nemo_asr|sequence|parquet|arrow)$/;

/** Only for the progress; the stream reports whatever goes wrong. */
function countReaders({ client, pipeline, signal }: Job, tell: (samples: number) => void): void {
  if (!readersOf(pipeline).some((op) => QUICK_TO_COUNT.test(op))) return;
  client.index(pipeline.name, { signal }).then(
    ({ samples }) => tell(samples),
    () => undefined,
  );
}

/** The outcome of an error that ends the work, if there is one. */
async function endOf(
  { context, job }: Run,
  progress: Progress,
  work: () => Promise<void>,
): Promise<Outcome | undefined> {
  try {
    return void (await work());
  } catch (error) {
    return context.terminal.failed(job.signal.reason ?? error);
  } finally {
    progress.stop();
  }
}

const sentencesOn = (failed: Fault[], ignored: string[]) => [
  failed.length > 0 && `${failed.length} failed.`,
  ignored.length > 0 && `Passed over ${count(ignored.length, 'file')} of another kind, such as ${ignored[0]}.`,
];

export async function writeFiles(run: Run, destination: Exclude<Destination, Shards>): Promise<Outcome> {
  const { context, job, options, outputs, listing } = run;
  const [{ terminal, host }, { signal }] = [context, job];
  const faults = new FaultList(terminal);
  // A new class folder renumbers the labels.
  const recipe = digestOf([run.recipe, job.pipeline.dataset?.classes]);
  const writer = await Writer.open({ destination, options, outputs, listing, recipe, faults, env: host.env, signal });
  const samples = listing && writer.withoutResults(listing.samplesIn(0, listing.count));
  const due = samples?.filter(({ name, paths }) => writer.wants(name, () => stampOf(paths.map(inspect))));
  const wanted = new Set(due?.map(({ name }) => name));
  for (const fault of listing?.faults ?? []) faults.add(fault);
  const progress = new Progress(terminal, 'samples', due?.length);
  if (terminal.showsStatus) countReaders(job, (total) => (progress.total = total));

  const calls = new FileCalls(job, CALLS_IN_FLIGHT);
  const ended = await endOf(run, progress, () =>
    writer.around(async () => {
      for await (const answer of samples
        ? calls.run(samples, ({ name }) => wanted.has(name))
        : runPipeline(job, destination.kind !== 'file')) {
        for (const fault of answer.faults) faults.add(fault);
        await writer.write(answer.results);
        progress.done += answer.results.length + answer.faults.length;
        signal.throwIfAborted();
      }
    }),
  );
  calls.close();

  const [{ written, skipped }, failed, ignored] = [writer, faults.all, listing?.ignored ?? []];
  const summary = [
    `Wrote ${count(written.length, 'result')} to ${options.output} in ${duration(progress.seconds)}.`,
    skipped > 0 && `Kept ${skipped} that existed.`,
    ...sentencesOn(failed, ignored),
  ];
  return {
    document: { written, skipped, failed, ignored, ...ended?.document },
    lines: ended && written.length === 0 ? [] : [summary.filter(Boolean).join(' ')],
    exitCode: ended?.exitCode ?? exitCodeOfCounts(written.length + skipped, failed.length),
  };
}

const samplesIn = (receipts: Map<number, Receipt>) =>
  [...receipts.values()].reduce((sum, { samples }) => sum + samples, 0);

/** WebDataset's usual names for shards are also ours. */
async function spareInputs({ context, pipeline }: Run, store: Store): Promise<void> {
  const { dataRoots } = loadSettings({ HEADRACE_DATA_ROOTS: context.host.env.HEADRACE_DATA_ROOTS });
  const matchers = ['.', ...dataRoots.slice(0, 1)].map((root) => shardsReadBy(pipeline, root));
  const shards = [...(await store.list('')).keys()].filter((name) => SHARD.test(name));
  const input = shards.map((name) => store.pathOf(name)).find((file) => matchers.some((isRead) => isRead(file)));
  if (input) throw usageError(`--overwrite would remove ${input}, which this pipeline reads. Name another output.`);
}

export async function writeShards(run: Run, shards: Shards): Promise<Outcome> {
  const { context, job, pipeline, options, outputs, listing, recipe } = run;
  const [{ terminal, host }, { dataset }] = [context, job.pipeline];
  const { state, inputs, plan, dataset: _, revision, ...spec } = pipeline;
  const labelled = options.only === undefined ? classesOf(listing, outputs) : undefined;
  const classes = (labelled ?? dataset?.classes)?.map(textOfKey);
  const store = await openStore(options.output, host.env, job.signal);
  const [faults, progress] = [new FaultList(terminal), new Progress(terminal, 'samples', undefined, true)];
  const worker = new ShardWorker({
    ...{ job, shards, store, recipe, outputs, faults, progress },
    description: { pipeline: spec.name, revision, classes, spec: { ...spec, seed: job.pipeline.seed } },
    classes: labelled,
    inputs: listing ?? dataset?.listing ?? '',
    overwrite: options.overwrite === true,
  });

  let failedBefore: Fault[] = [];
  const ended = await endOf(run, progress, async () => {
    if (listing?.count === 0) {
      for (const fault of listing.faults) faults.add(fault);
      throw new Failure('no_files', 'There is no sample to make shards of, so the output is left as it was.');
    }
    if (options.overwrite && !listing) await spareInputs(run, store);
    await worker.join();
    failedBefore = [...worker.kept.values()].flatMap(({ failures }) =>
      failures.map(({ key, ...fault }) => ({ ...fault, file: key })),
    );
    for (const fault of (shards.worker.index === 0 && listing?.faults) || []) faults.add(fault);
    const before = samplesIn(worker.kept) + failedBefore.length;
    countReaders(job, (total) => (progress.total = Math.ceil(total / shards.worker.count) - before));
    await worker.run();
  });

  const [written, kept] = [samplesIn(worker.made), samplesIn(worker.kept)];
  const made = [...worker.made].filter(([, { bytes }]) => bytes > 0).sort(([a], [b]) => a - b);
  const files = made.map(([number, { samples, bytes }]) => ({
    file: store.pathOf(worker.records.fileOf(number)),
    samples,
    bytes,
  }));
  const [failed, ignored] = [[...failedBefore, ...faults.all], listing?.ignored ?? []];
  const manifest = worker.samplesOfJob === undefined ? null : store.pathOf(MANIFEST);
  const summary = [
    `Wrote ${count(written, 'sample')} in ${count(files.length, 'shard')} to ${options.output} in ${duration(progress.seconds)}.`,
    kept > 0 && `Kept ${count(kept, 'sample')} of earlier runs.`,
    ...sentencesOn(failed, ignored),
    manifest !== null
      ? `The job is done: ${manifest}`
      : ended
        ? 'The same command goes on from there.'
        : 'Other workers have shards to make.',
  ];
  // One worker's samples may all be bad, and the job's not.
  const good = worker.samplesOfJob ?? Infinity;
  return {
    document: {
      shards: files,
      samples: written,
      skipped: kept,
      seconds: progress.seconds,
      failed,
      ignored,
      manifest,
      ...ended?.document,
    },
    lines: ended && written === 0 ? [] : [summary.filter(Boolean).join(' ')],
    exitCode: ended?.exitCode ?? exitCodeOfCounts(good, failed.length),
  };
}
