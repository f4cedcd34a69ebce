// A thread that makes shards, one after another. It reads and writes files without waiting for any other thread.
import { workerData } from 'node:worker_threads';
import { Client } from '#client';
import { obeyMainThread } from '../../../base/worker-thread.js';
import { type Fault, faultOf } from '../../failure.js';
import { FileCalls, type Job, type Work } from '../calls.js';
import { answerOf, type Part, type ReadBatch, readEpoch } from '../epoch.js';
import { packerFor, type ShardFormat } from '../formats/index.js';
import { OpenFile, writingTo } from '../formats/packer.js';
import { Labeller } from '../labels.js';
import type { Answer, Output } from '../results.js';
import type { Sample } from '../samples.js';
import { failureOf, glimpseAt, inputsOf, type Place, type Receipt } from './records.js';

export interface Setup {
  work: Work;
  format: ShardFormat;
  size: number;
  outputs: Output[];
  classes: string[] | undefined;
  callsInFlight: number;
  part: Part;
  scratch: string;
}

export interface Order {
  number: number;
  /** Of the draft. */
  descriptor: number;
  place: string;
  /** Unless readers give them. */
  samples?: Sample[];
  /** Where the readers begin, unless that is after this thread's last shard. */
  from?: Place;
}

export type Reply = { receipt: Receipt } | { fault: Fault };

export interface News {
  done: number;
  faults: Fault[];
}

/** Cuts an epoch into shards. */
class Cutter {
  /** Undefined at the epoch's end. */
  next: Place | undefined;
  private readonly batches: AsyncGenerator<ReadBatch>;
  private batch: ReadBatch | undefined;

  constructor(job: Job, part: Part, from: Place) {
    this.next = from;
    this.batches = readEpoch(job, { ...part, checkpoint: from.checkpoint });
  }

  async *take(count: number): AsyncGenerator<Answer> {
    for (let left = count; left > 0 && this.next;) {
      this.batch ??= (await this.batches.next()).value as ReadBatch | undefined;
      if (!this.batch) return void (this.next = undefined);
      const { checkpoint, skip } = this.next;
      const samples = this.batch.samples.slice(skip, skip + left);
      left -= samples.length;
      yield answerOf(samples);
      if (skip + samples.length < this.batch.samples.length) this.next = { checkpoint, skip: skip + samples.length };
      else [this.next, this.batch] = [{ checkpoint: this.batch.checkpoint, skip: 0 }, undefined];
    }
  }

  async close(): Promise<void> {
    await this.batches.return(undefined);
  }
}

const { work, format, size, outputs, classes, callsInFlight, part, scratch } = workerData as Setup;
// The main thread ends this one to stop it.
const { signal } = new AbortController();
const job: Job = { ...work, signal, client: new Client(work.server.url, { token: work.server.token ?? '' }) };
const [calls, labeller] = [new FileCalls(job, callsInFlight), new Labeller(outputs, classes)];
let cutter: Cutter | undefined;

async function make({ number, descriptor, place, samples, from }: Order): Promise<Receipt> {
  if (from) {
    await cutter?.close();
    cutter = new Cutter(job, part, from);
  }
  // Before they are read, so that a change meanwhile shows at the next run.
  const stamps = samples && { inputs: inputsOf(samples), glimpse: glimpseAt(samples) };
  const names = new Map(samples?.flatMap(({ name, paths }) => paths.map((path) => [path, name])));
  const [file, receipt]: [OpenFile, Receipt] = [new OpenFile(descriptor), { samples: 0, bytes: 0, failures: [] }];
  const packer = await packerFor(format, {
    file,
    outputs: labeller.outputs,
    expected: samples?.length ?? size,
    number,
    scratch,
  });
  try {
    for await (const { results, faults } of samples ? calls.run(samples) : (cutter as Cutter).take(size)) {
      await writingTo(place, () => packer.add(results.map((result) => labeller.rowOf(result))));
      receipt.samples += results.length;
      receipt.failures.push(
        ...faults.map((fault) => failureOf({ ...fault, file: names.get(fault.file ?? '') ?? fault.file })),
      );
      report({ done: results.length + faults.length, faults });
    }
    if (receipt.samples > 0) await writingTo(place, () => packer.finish());
  } finally {
    packer.close?.();
  }
  // Their order would otherwise depend on how the calls were cut.
  if (samples) receipt.failures.sort((a, b) => (a.key < b.key ? -1 : 1));
  return { ...receipt, bytes: file.length, ...stamps, next: cutter?.next };
}

const report = obeyMainThread<Order, News>((order) =>
  make(order).then(
    (receipt): Reply => ({ receipt }),
    (error: unknown): Reply => ({ fault: faultOf(error) }),
  ),
);
