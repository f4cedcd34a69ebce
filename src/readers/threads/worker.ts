// What a reader thread runs: the datasets and feeds of the pipelines that the main thread gives it.
import { workerData } from 'node:worker_threads';
import { toProblem } from '../../addon/faults.js';
import { loadAddon } from '../../addon/load.js';
import type { PlainProblem } from '../../errors.js';
import type { Settings } from '../../settings.js';
import { obeyMainThread } from '../../threads/worker-thread.js';
import { Counters } from '../counters.js';
import type { Census } from '../datasets/dataset.js';
import { SharedDataset } from '../datasets/shared-dataset.js';
import { locateInNode } from '../errors.js';
import { Feed } from '../feed/feed.js';
import { Schedule } from '../feed/schedule.js';
import { Lister } from '../listing/lister.js';
import { ReaderMemory } from '../memory.js';
import type { FeedRequest } from '../program.js';
import { Files } from '../storage/files.js';
import { Roots } from '../storage/roots.js';
import type { Command, Readers } from './commands.js';

/** What a stream may load ahead, and what all of this thread's may together. */
const AHEAD_SHARE_OF_BUDGET = { each: 1 / 8, all: 1 / 4 };

const settings = workerData as Settings;
const addon = loadAddon();
addon.reclaimOnExit();
const datasets = new Map<number, SharedDataset>();

let openFeeds = 0;

function aheadBytes(): number {
  const { each, all } = AHEAD_SHARE_OF_BUDGET;
  return Math.min(settings.prefetchBytes, settings.hostMemoryLimit * Math.min(each, all / openFeeds));
}

function filesFor(pipeline: number, { counters }: Readers, direct: boolean): Files {
  const memory = new ReaderMemory(addon, pipeline, settings.hostMemoryLimit);
  return new Files(memory, new Roots(settings.dataRoots), settings, new Counters(counters), direct);
}

function datasetOf(pipeline: number, readers: Readers): SharedDataset {
  const dataset =
    datasets.get(pipeline) ?? new SharedDataset(readers.program, () => new Lister(filesFor(pipeline, readers, false)));
  datasets.set(pipeline, dataset);
  return dataset;
}

async function check(pipeline: number, readers: Readers): Promise<PlainProblem | null> {
  const { direct, skipsErrors, nodes } = readers.program;
  const files = filesFor(pipeline, readers, direct);
  try {
    const hold = await datasetOf(pipeline, readers).acquire();
    await hold.dataset.probe(files, skipsErrors).finally(() => hold.release());
    return null;
  } catch (error) {
    return toProblem(locateInNode(error, nodes[0])).plain;
  } finally {
    files.memory.close();
  }
}

async function index(pipeline: number, readers: Readers, request: FeedRequest | undefined): Promise<Census> {
  const shared = datasetOf(pipeline, readers);
  const census = await shared.index(request !== undefined);
  if (!request) return census;
  const hold = await shared.acquire();
  const files = filesFor(pipeline, readers, false);
  try {
    const stream = { counters: new Counters(readers.counters), gpuOf: undefined };
    const schedule = await Schedule.open(readers.program, request, hold.dataset, { files, stream, aheadBytes });
    return { ...census, batches: await schedule.length() };
  } finally {
    files.memory.close();
    await hold.release();
  }
}

obeyMainThread((command: Command) => {
  const { pipeline } = command;
  if (command.type === 'check') return check(pipeline, command.readers);
  if (command.type === 'index') {
    const explain = (error: unknown) => toProblem(error).plain;
    return index(pipeline, command.readers, command.stream).catch(explain);
  }
  if (command.type === 'drop') {
    const dataset = datasets.get(pipeline);
    datasets.delete(pipeline);
    return dataset?.close();
  }
  const { readers, port } = command;
  const { program, latency } = readers;
  const files = filesFor(pipeline, readers, program.direct);
  const counters = new Counters(readers.counters);
  const feed = new Feed(port, { program, dataset: datasetOf(pipeline, readers), files, counters, latency, aheadBytes });
  openFeeds++;
  return feed.closed.finally(() => openFeeds--);
});
