import { createHash } from 'node:crypto';
import { yieldIfDue } from '../../../base/promises.js';
import { WorkerThread } from '../../../base/worker-thread.js';
import { bytesOfName } from '../../../readers/storage/names.js';
import { loadSettings } from '../../../settings.js';
import { Failure, faultOf } from '../../failure.js';
import type { FaultList, Progress } from '../../progress.js';
import type { Job } from '../calls.js';
import type { Shards } from '../destination.js';
import type { Part } from '../epoch.js';
import { classOf } from '../labels.js';
import type { Recipe } from '../recipe.js';
import type { Output } from '../results.js';
import type { Listing, Sample } from '../samples.js';
import { ReaderStamps } from '../stamps.js';
import type { Draft, Store } from '../stores/store.js';
import { type Description, failureOf, glimpseAt, inputsOf, type Receipt, receiptFileOf, Records } from './records.js';
import type { News, Order, Reply, Setup } from './thread.js';

/** With two, the engine has work while one ends its shard. */
const [FEWEST_THREADS, MOST_THREADS] = [2, 8];
const SAMPLES_WORTH_A_THREAD = 200;
const YOUNG_GENERATION_MIB = 4;
/** These come of a worker's permissions, load or memory rather than of a file, so the next run tries again. */
const PASSING_FAILURES = ['unreadable_file', 'deadline_exceeded', 'too_large'];
/** Errors whose remedy is another spec or parameter, and so another job. */
const OF_THE_RECIPE = ['ragged_output', 'invalid_parameter'];

export interface ShardJob {
  job: Job;
  shards: Shards;
  store: Store;
  recipe: Recipe;
  description: Description;
  outputs: Output[];
  /** The folders that label the named files. */
  classes: string[] | undefined;
  /** The named files, or else the hash of the readers' list. */
  inputs: Listing | string;
  overwrite: boolean;
  faults: FaultList;
  progress: Progress;
}

type Task = Pick<Order, 'number' | 'samples' | 'from'>;

const isFinal = ({ failures }: Receipt) => !failures.some(({ code }) => PASSING_FAILURES.includes(code));

/** A class without a sample counts too, since it moves the later ones' labels. */
function hashOfNames(listing: Listing, classes: string[] | undefined): string {
  const [hash, empty] = [createHash('sha256'), new Set(classes)];
  for (const name of listing.names()) {
    hash.update(bytesOfName(`${name}\0`));
    empty.delete(classOf(name));
  }
  for (const name of empty) hash.update(bytesOfName(`${name}/\0`));
  return hash.digest('hex').slice(0, 32);
}

/** Worker K of N makes the shards K, K + N and so on, unless they are done. */
export class ShardWorker {
  readonly made = new Map<number, Receipt>();
  kept = new Map<number, Receipt>();
  /** The good samples of all workers, once the job is done and has its manifest. */
  samplesOfJob: number | undefined;
  readonly records: Records;
  private readonly listing: Listing | undefined;
  /** What this worker's readers read. */
  private readonly part: Part;
  private readonly stamps: ReaderStamps;
  private upcoming: { number: number; stamp: Promise<string> } | undefined;
  private readonly failed = new AbortController();
  /** Of the shard that was made last, whether or not that is published yet. */
  private last: Receipt | undefined;

  constructor(private readonly given: ShardJob) {
    const { job, store, recipe, shards, inputs, classes } = given;
    const isRead = typeof inputs === 'string';
    this.listing = isRead ? undefined : inputs;
    const { index, count } = shards.worker;
    this.part = { listing: isRead ? inputs : undefined, ...(count > 1 && { shard_id: index, num_shards: count }) };
    this.stamps = new ReaderStamps(job, this.part);
    this.records = new Records(store, {
      ...recipe,
      // A reader's receipts count in batches.
      batch_size: isRead ? job.pipeline.batch_size : recipe.batch_size,
      shard_format: shards.format,
      shard_size: shards.size,
      listing: isRead ? inputs : hashOfNames(inputs, classes),
      workers: isRead ? shards.worker.count : null,
    });
  }

  /** It throws if the output holds shards that this job would not make. */
  async join(): Promise<void> {
    const { description, overwrite, shards } = this.given;
    await this.records.join(description, overwrite);
    const { index, count } = shards.worker;
    this.kept = await this.records.done(index, count);
    if (!this.listing) return this.checkReadFiles();
    for (const [number, receipt] of this.kept) {
      await yieldIfDue();
      this.given.job.signal.throwIfAborted();
      if (!isFinal(receipt)) this.kept.delete(number);
      else if (receipt.inputs !== inputsOf(this.samplesOf(number)))
        throw this.refusal(number, 'The size or time of one of them has changed since.');
    }
    this.checkOthers(await this.records.doneByAnother(index, count));
  }

  async run(): Promise<void> {
    const { listing, records } = this;
    const { worker, size } = this.given.shards;
    try {
      await this.makeShards();
    } catch (error) {
      if (worker.count === 1 && OF_THE_RECIPE.includes(faultOf(error).code)) await records.abandon();
      throw error;
    }
    const total = listing && Math.ceil(listing.count / size);
    const unlisted = listing?.faults.map(failureOf) ?? [];
    this.samplesOfJob = await records.conclude(total, unlisted, (done) => this.checkOthers(done));
  }

  private stampOfRead(number: number): Promise<string> {
    const { size, worker } = this.given.shards;
    return this.stamps.digest(Math.floor(number / worker.count) * size, size);
  }

  /** So that a change meanwhile shows at the next run. The next shard's files are stamped while this one is made. */
  private async stampBeforeReading(number: number): Promise<string> {
    const stamp = await (this.upcoming?.number === number ? this.upcoming.stamp : this.stampOfRead(number));
    const next = number + this.given.shards.worker.count;
    this.upcoming = { number: next, stamp: this.stampOfRead(next) };
    this.upcoming.stamp.catch(() => undefined);
    return stamp;
  }

  private async checkReadFiles(): Promise<void> {
    for (const [number, { inputs }] of this.kept) {
      if (inputs === (await this.stampOfRead(number))) continue;
      const cause = 'The size, time or ETag of one of them has changed since.';
      if (this.stamps.isBySample) throw this.refusal(number, cause);
      throw this.records.refusal(`Its shards were not made from the files that are there now. ${cause}`);
    }
  }

  /** Two datasets often have the same names. Each node may have its own copy, so times say nothing here. */
  private checkOthers(done: Map<number, Receipt>): void {
    const { index, count } = this.given.shards.worker;
    const checked = new Set([index]);
    for (const [number, receipt] of done) {
      if (checked.has(number % count) || receipt.glimpse === undefined || !isFinal(receipt)) continue;
      checked.add(number % count);
      if (receipt.glimpse !== glimpseAt(this.samplesOf(number)))
        throw this.refusal(number, 'Another worker had other files of these names.');
    }
  }

  private refusal(number: number, cause: string): Failure {
    const subject = `${this.records.fileOf(number)} was not made from the files that are there now.`;
    const remedy = 'Delete this receipt to have the shard made again, or name another output.';
    return new Failure('other_results', `${subject} ${cause} ${remedy}`, {
      file: this.given.store.pathOf(receiptFileOf(number)),
    });
  }

  private async makeShards(): Promise<void> {
    const {
      listing,
      given: { shards, progress },
    } = this;
    if (listing) {
      const own = [];
      for (let number = shards.worker.index; number * shards.size < listing.count; number += shards.worker.count)
        if (!this.kept.has(number)) own.push(number);
      progress.total = own.reduce(
        (sum, number) => sum + Math.min(shards.size, listing.count - number * shards.size),
        0,
      );
      const wanted = Math.min(MOST_THREADS, Math.max(FEWEST_THREADS, Math.floor(loadSettings({}).threads / 2)));
      await this.onThreads(
        Math.min(wanted, own.length, Math.ceil(progress.total / SAMPLES_WORTH_A_THREAD)),
        this.tasksOfFiles(own),
      );
    } else await this.onThreads(1, this.tasksOfReaders());
  }

  private samplesOf(number: number): Sample[] {
    const { size } = this.given.shards;
    return this.listing?.samplesIn(number * size, (number + 1) * size) ?? [];
  }

  private *tasksOfFiles(numbers: number[]): Generator<Task> {
    for (const number of numbers) yield { number, samples: this.samplesOf(number) };
  }

  /** Each begins where the receipt of the one before it says. */
  private *tasksOfReaders(): Generator<Task> {
    const { index, count } = this.given.shards.worker;
    let from: Task['from'] = { skip: 0 };
    for (let number = index; ; number += count) {
      const kept = this.kept.get(number);
      if (!kept) yield { number, from };
      if (!(kept ?? this.last)?.next) return;
      from = kept?.next;
    }
  }

  private async onThreads(count: number, tasks: Generator<Task>): Promise<void> {
    const lanes = Array.from({ length: count }, () =>
      this.lane(tasks, count > 1 ? 2 : 4).catch((error: unknown) => this.failed.abort(error)),
    );
    await Promise.all(lanes);
    this.given.job.signal.throwIfAborted();
    this.failed.signal.throwIfAborted();
  }

  private startThread(callsInFlight: number): WorkerThread<Order, News> {
    const { job, shards, store, outputs, classes, faults, progress } = this.given;
    const { client, signal, ...work } = job;
    const [{ format, size }, { part }] = [shards, this];
    const data: Setup = { work, format, size, outputs, classes, callsInFlight, part, scratch: store.scratch };
    return new WorkerThread({
      entry: 'cli/run/shards/thread.js',
      data,
      youngGenerationMib: YOUNG_GENERATION_MIB,
      onEvent: (news) => {
        progress.done += news.done;
        for (const fault of news.faults) faults.add(fault);
      },
      onCrash: (error) => this.failed.abort(error),
    });
  }

  /** One thread makes shards, and each is published while it makes the next. */
  private async lane(tasks: Generator<Task>, callsInFlight: number): Promise<void> {
    const signal = AbortSignal.any([this.given.job.signal, this.failed.signal]);
    const thread = this.startThread(callsInFlight);
    const stop = () => void thread.stop();
    signal.addEventListener('abort', stop);
    let publishing: Promise<void> | undefined;
    try {
      for (let next = tasks.next(); !next.done && !signal.aborted; next = tasks.next()) {
        const { number } = next.value;
        await this.records.withdrawManifest();
        const inputs = this.listing ? undefined : await this.stampBeforeReading(number);
        const draft = await this.given.store.draft(this.records.fileOf(number));
        const order = { ...next.value, descriptor: draft.file.descriptor, place: draft.place };
        const reply = (await thread.send(order)) as Reply | undefined;
        await publishing;
        if (!reply || 'fault' in reply || signal.aborted) {
          await draft.discard();
          if (reply && 'fault' in reply) throw new Failure(reply.fault.code, reply.fault.detail, reply.fault);
          signal.throwIfAborted();
          throw new Error('A thread that makes shards has ended.');
        }
        this.last = reply.receipt;
        publishing = this.publish(number, draft, { inputs, ...reply.receipt }).catch((error: unknown) =>
          this.failed.abort(error),
        );
      }
    } finally {
      signal.removeEventListener('abort', stop);
      await Promise.all([publishing, thread.stop()]);
    }
  }

  private async publish(number: number, draft: Draft, receipt: Receipt): Promise<void> {
    try {
      draft.file.length = receipt.bytes;
      if (receipt.bytes > 0) await draft.publish();
      await this.records.sign(number, receipt);
      this.made.set(number, receipt);
    } finally {
      await draft.discard();
    }
  }
}
