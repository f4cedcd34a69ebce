// What a reader thread runs: the datasets and producers of the pipelines that the main thread gives it.
import { getPriority, setPriority } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import { workerData } from 'node:worker_threads';
import { toProblem } from '../../addon/faults.js';
import { loadAddon } from '../../addon/load.js';
import { obeyMainThread } from '../../base/worker-thread.js';
import { budgetOf, roomIn } from '../../limits/budget.js';
import type { Settings } from '../../settings.js';
import { Counters, SharedCounters } from '../../stats/counters.js';
import { pipelineGone } from '../batches/consumer.js';
import { Producer } from '../batches/producer.js';
import { passOf, Schedule, settleRequest } from '../batches/schedule.js';
import type { Census, Page, Stamps } from '../datasets/dataset.js';
import { type DatasetHold, type Intent, SharedDataset } from '../datasets/shared-dataset.js';
import { locateInNode } from '../errors.js';
import { Lister } from '../listing/lister.js';
import { ReaderMemory } from '../memory.js';
import type { ReadRequest } from '../program.js';
import { Files } from '../storage/files.js';
import { Roots } from '../storage/roots.js';
import type { Command, DatasetReport, Readers } from './reader-threads.js';

/** A check waits so long for so few videos to be counted, to name those that are too short. */
const QUICK_INDEX = { files: 256, ms: 2000 };

const settings = workerData as Settings;
const addon = loadAddon();
addon.reclaimOnExit();
// On Linux this is the thread's own. It gives way to the threads that answer sockets, and goes before the engine's lanes.
setPriority(Math.min(19, getPriority() + 7));

interface Home {
  dataset: SharedDataset;
  counters: SharedCounters;
}

/** A pipeline that uses a dataset. */
interface Member {
  home: Home;
  readers: Readers;
  counters: Counters;
  /** Closing their memory ends its checks and its waits for the index. */
  files: Files;
}

const homes = new Map<number, Home>();
const members = new Map<number, Member>();

/** How much more a stream may load ahead. It shrinks as the streams of all threads fill their share. */
function aheadBytes(): number {
  const { least, most } = budgetOf(settings).aheadOfStream;
  return Math.max(least, Math.min(most, roomIn(addon, settings, 'ahead')));
}

function filesFor(pipeline: number, counters: Counters, direct: boolean): Files {
  const memory = new ReaderMemory(addon, pipeline, settings);
  return new Files(memory, new Roots(settings.dataRoots), settings, counters, direct);
}

function newHome(owner: number): Home {
  const counters = new SharedCounters();
  return { counters, dataset: new SharedDataset(() => new Lister(filesFor(owner, counters, false))) };
}

function memberOf({ pipeline, readers, owner }: Exclude<Command, { type: 'drop' }>): Member {
  let member = members.get(pipeline);
  if (member) return member;
  const [home, counters] = [homes.get(owner) ?? newHome(owner), new Counters(readers.counters)];
  member = { home, readers, counters, files: filesFor(pipeline, counters, readers.program.direct) };
  home.counters.join(counters);
  homes.set(owner, home);
  members.set(pipeline, member);
  return member;
}

async function drop(pipeline: number): Promise<void> {
  const member = members.get(pipeline);
  if (!member) return;
  members.delete(pipeline);
  member.files.memory.close();
  member.home.counters.leave(member.counters);
  if ([...members.values()].some(({ home }) => home === member.home)) return;
  for (const [owner, home] of homes) if (home === member.home) homes.delete(owner);
  await member.home.dataset.close();
}

/** Other pipelines may need the listing, so closing `files` only ends the wait for it. */
function acquire({ home, readers }: Member, files: Files, intent?: Intent): Promise<DatasetHold> {
  const acquiring = home.dataset.acquire(readers.program, intent);
  return files.memory.unlessClosed(acquiring).catch((error: unknown) => {
    acquiring.then((hold) => hold.release()).catch(() => undefined);
    throw error;
  });
}

function reportOf({ dataset, listing, report }: DatasetHold, census?: Census): DatasetReport {
  const passedOver = [...report.passed_over, ...(census?.empty ? [census.empty] : [])];
  return { files: dataset.fileCount, samples: census?.samples, listing, ...report, passed_over: passedOver };
}

async function check(member: Member): Promise<DatasetReport> {
  const { files, readers } = member;
  const { skipsErrors, nodes, indexesEarly } = readers.program;
  const hold = await acquire(member, files);
  const { dataset, round } = hold;
  try {
    await dataset.probe(files, skipsErrors);
    if (!indexesEarly || dataset.fileCount > QUICK_INDEX.files) return reportOf(hold);
    const counting = dataset.index(true, round).catch(() => undefined);
    return reportOf(hold, await Promise.race([counting, sleep(QUICK_INDEX.ms, undefined, { ref: false })]));
  } catch (error) {
    throw locateInNode(error, nodes[0]);
  } finally {
    await hold.release();
  }
}

/** It holds no listing, so one that is replaced meanwhile is freed, and it goes on with the new one. */
async function indexEarly(member: Member): Promise<DatasetReport> {
  const { memory } = member.files;
  for (;;) {
    const hold = await acquire(member, member.files);
    const counting = memory.unlessClosed(hold.dataset.index(false, hold.round));
    const [result] = await Promise.allSettled([counting, hold.release()]);
    if (result.status === 'fulfilled') return reportOf(hold, result.value);
    if (toProblem(result.reason).code !== 'cancelled' || memory.signal.aborted) throw result.reason;
  }
}

/** Holds the files that a stream would read, for a question about it. */
async function holdFor(member: Member, request: ReadRequest) {
  const start = settleRequest(member.readers.program, request);
  const { sharding, epoch: first, listing } = start;
  const intent = { ...sharding, first, end: first + 1, listing, onlyCounts: true };
  return { start, hold: await acquire(member, member.files, intent) };
}

async function stamps(member: Member, request: ReadRequest, page: Page): Promise<Stamps> {
  const { start, hold } = await holdFor(member, request);
  try {
    return await hold.dataset.stamps(member.files, page, passOf(member.readers.program, start));
  } finally {
    await hold.release();
  }
}

async function index(member: Member, request: ReadRequest): Promise<DatasetReport> {
  const { files, counters, readers } = member;
  const { start, hold } = await holdFor(member, request);
  try {
    const census = await files.memory.unlessClosed(hold.dataset.index(true, hold.round));
    const means = { files, stream: { counters, gpuOf: undefined }, aheadBytes };
    const schedule = await Schedule.open(readers.program, start, start.epoch + 1, hold, means);
    return { ...reportOf(hold, census), batches: await schedule.length() };
  } finally {
    await hold.release();
  }
}

function producer(member: Member, { version, port }: Command & { type: 'producer' }): Promise<void> {
  const { counters, readers } = member;
  const { program } = readers;
  const openFiles = () => filesFor(version.handle, counters, program.direct);
  const options = { addon, version, program, counters, aheadBytes, openFiles };
  return new Producer(port, { ...options, acquire: (files, intent) => acquire(member, files, intent) }).closed;
}

function answer(member: Member, command: Command & { type: 'check' | 'index' | 'stamps' }): Promise<object> {
  if (command.type === 'check') return check(member);
  if (command.type === 'stamps') return stamps(member, command.stream, command.page);
  return command.stream ? index(member, command.stream) : indexEarly(member);
}

obeyMainThread((command: Command) => {
  if (command.type === 'drop') return drop(command.pipeline);
  const member = memberOf(command);
  if (command.type === 'producer') return producer(member, command);
  return answer(member, command).catch(
    (error: unknown) => (member.files.memory.signal.aborted ? pipelineGone() : toProblem(error)).plain,
  );
});
