import type { Client, Pipeline } from '#client';
import { type Context, withServer } from '../context.js';
import { EXIT, usageError } from '../failure.js';
import { type Job, pinnedName, SAMPLES_A_CALL } from '../run/calls.js';
import { chosenOutputs, type Destination, destinationOf, type WriteOptions } from '../run/destination.js';
import { readersOf } from '../run/epoch.js';
import { looksAcrossBatch, recipeOf } from '../run/recipe.js';
import { outputsOf } from '../run/results.js';
import { findSamples } from '../run/samples.js';
import { removeAbandoned, removeTemporary, temporaryName } from '../run/temporary.js';
import { writeFiles, writeShards } from '../run/write.js';
import { located, sendSpec } from '../specs/send.js';
import { orFileHint, specNamedBy } from '../specs/target.js';
import type { ImportOptions, SpecSource } from '../specs/source.js';
import type { Outcome } from '../terminal.js';
import { revisionLike } from './revisions.js';

interface Options extends ImportOptions, WriteOptions, Pick<Job, 'batchSize' | 'seed'> {
  parameter?: [name: string, value: string][];
  timeout?: number;
  input?: [name: string, path: string][];
  allowFailures?: boolean;
}

type Connection = Pick<Job, 'client' | 'server' | 'signal'>;

interface Chosen {
  pipeline: Pipeline;
  /** Unless it is a stored one. */
  source: SpecSource | undefined;
  /** Whether the next run will find the same seed in it. */
  hasSeed: boolean;
  /** Whether it was named with a revision. */
  isPinned?: boolean;
}

async function storedPipeline(client: Client, target: string, signal: AbortSignal): Promise<Pipeline> {
  const [name = '', start] = target.split('@');
  const pinned = async () => (start === undefined ? name : `${name}@${await revisionLike(client, name, start)}`);
  return orFileHint(
    target,
    pinned().then((full) => client.get(full, { signal })),
  );
}

/** A server draws a seed for a spec that has none. Workers and reruns must agree, so for shards that seed is 0. */
async function plannedSpec(
  { client, signal }: Connection,
  source: SpecSource,
  options: Options,
  isSharded: boolean,
): Promise<Chosen> {
  const plan = async (spec: SpecSource, how: ImportOptions = options) =>
    (await sendSpec(client, spec, { ...how, dryRun: true, listsFiles: false, signal })).pipeline;
  const pipeline = await plan(source);
  const { body } = source;
  const ownSeed = body instanceof Uint8Array ? (await plan(source)).seed : body.seed;
  const seed = options.seed ?? (ownSeed === pipeline.seed ? pipeline.seed : isSharded ? 0 : undefined);
  if (seed === undefined || seed === pipeline.seed) return { pipeline, source, hasSeed: seed !== undefined };
  // Planned again for its revision.
  return {
    pipeline: await plan({ ...source, query: undefined, body: { ...pipeline, seed } }, {}),
    source,
    hasSeed: true,
  };
}

/** A copy under a name of its own, in which neither a bad sample nor an odd shape fails its neighbours. */
function copyOf(pipeline: Pipeline, { batchSize = pipeline.batch_size, seed = pipeline.seed }: Options): Pipeline {
  const outputs = pipeline.outputs.map((output) => ({ ...output, ragged: !output.concat }));
  return { ...pipeline, name: temporaryName(), batch_size: batchSize, seed, on_error: 'skip', outputs };
}

function checkFit(pipeline: Pipeline, paths: string[], options: Options, destination: Destination): void {
  const [hasInputs, hasReaders] = [pipeline.inputs.length > 0, readersOf(pipeline).length > 0];
  if (!hasInputs && (paths.length > 0 || options.input))
    throw usageError('This pipeline has no inputs: it finds its own samples. Name no files.');
  if (hasReaders && (options.parameter || options.timeout))
    throw usageError('--parameter and --timeout are for calls, and this pipeline has readers.');
  if (destination.kind !== 'shards') return;
  if (!hasInputs && !hasReaders) throw usageError('Shards need a pipeline with inputs or readers. Name one file.');
  if (destination.worker.count > 1 && pipeline.nodes.some(({ args }) => Number(args?.num_shards) > 1))
    throw usageError('--shard divides the samples, so the reader must have no num_shards of its own.');
}

async function drawsRandomNumbers({ client, signal }: Connection, { nodes }: Pipeline): Promise<boolean> {
  const { operators } = await client.operators({ signal });
  const random = operators.filter(({ args }) =>
    args.some(({ name, support }) => name === 'seed' && support === 'supported'),
  );
  return nodes.some(({ op }) => op.includes('readers.') || random.some(({ name }) => op.endsWith(name)));
}

async function runOn(
  context: Context,
  connection: Connection,
  { pipeline, source, hasSeed, isPinned }: Chosen,
  paths: string[],
  options: Options,
  destination: Destination,
): Promise<Outcome> {
  const { client, signal } = connection;
  checkFit(pipeline, paths, options, destination);
  const [hasInputs, isSharded] = [pipeline.inputs.length > 0, destination.kind === 'shards'];
  // A stored pipeline with inputs runs as it is, and so shows the work in its statistics. Shards name their revision.
  const isCopied = source !== undefined || !hasInputs;
  let used = isCopied
    ? copyOf(pipeline, options)
    : { ...pipeline, name: isPinned || isSharded ? pinnedName(pipeline) : pipeline.name };
  if ((options.batchSize ?? 0) > used.batch_size)
    throw usageError(`--batch-size is over the pipeline's batch_size of ${used.batch_size}.`);
  const outputs = chosenOutputs(outputsOf(pipeline), options, destination);
  const listing = hasInputs ? await findSamples(pipeline, paths, options, signal) : undefined;

  const seed = options.seed ?? (isSharded && hasInputs ? 0 : undefined);
  const repeatableSize = isSharded ? Math.min(SAMPLES_A_CALL, used.batch_size) : 1;
  const batchSize = options.batchSize ?? (seed !== undefined && looksAcrossBatch(used) ? repeatableSize : undefined);
  const each = {
    parameters: options.parameter && Object.fromEntries(options.parameter),
    timeout_seconds: options.timeout,
  };
  const isSeeded = seed !== undefined || (hasSeed && readersOf(pipeline).length > 0);
  const followsSeed = isSeeded && (await drawsRandomNumbers(connection, pipeline));
  try {
    if (isCopied) {
      await removeAbandoned(client, signal);
      used = await located(source, client.put(used, { signal }));
    }
    const job = { ...connection, pipeline: used, batchSize, seed, each };
    const run = { context, job, pipeline, options, outputs, listing, recipe: recipeOf(job, outputs, followsSeed) };
    return await (destination.kind === 'shards' ? writeShards(run, destination) : writeFiles(run, destination));
  } finally {
    if (isCopied) await removeTemporary(client, used.name, context.terminal);
  }
}

export async function run(context: Context, target: string, paths: string[], options: Options): Promise<Outcome> {
  // A wrong output is refused before a server is started for nothing.
  const destination = destinationOf(options, context.host.env);
  if (destination.format === 'png') await context.buildEngine();
  const source = await specNamedBy(target, context.host, options);
  const outcome = await withServer(context, source ? undefined : target, async (client, signal, token) => {
    const connection = { client, signal, server: { url: client.url, token } };
    const chosen = source
      ? await plannedSpec(connection, source, options, destination.kind === 'shards')
      : {
          pipeline: await storedPipeline(client, target, signal),
          source,
          hasSeed: true,
          isPinned: target.includes('@'),
        };
    return runOn(context, connection, chosen, paths, options, destination);
  });
  return options.allowFailures && outcome.exitCode === EXIT.partial ? { ...outcome, exitCode: EXIT.ok } : outcome;
}
