import { toProblem } from '../addon/faults.js';
import type { RunResult } from '../addon/types.js';
import { Problem } from '../errors/problem.js';
import { formatBytes, listOf, quote } from '../errors/wording.js';
import { budgetOf } from '../limits/budget.js';
import type { Settings } from '../settings.js';
import type { Batch, Call } from './call.js';

/** A run that ends so has not judged its batch, which therefore stays for the next. */
const PASSING_FAULTS = ['out_of_memory', 'cancelled', 'deadline_exceeded'];

/** `call` is the request that brought the batch; its leases hold the samples. */
export interface FedBatch {
  call: Call;
  batch: Batch;
  bytes: number;
}

/** What the queues of all pipelines share. */
export interface FedRoom extends Settings {
  totalBytes(): number;
}

/** The batches that wait at a pipeline's inputs for a run without a body. */
export class FedQueues {
  private readonly queues = new Map<string, FedBatch[]>();

  constructor(private readonly limits: FedRoom) {}

  get bytes(): number {
    return this.depths().reduce((sum, { bytes }) => sum + bytes, 0);
  }

  /** Keeps the queues of these inputs, and drops what waits at any other. */
  setInputs(names: readonly string[]): void {
    for (const [name, queue] of this.queues) {
      if (names.includes(name)) continue;
      for (const { call } of queue) call.end();
      this.queues.delete(name);
    }
    for (const name of names) this.queues.set(name, this.queues.get(name) ?? []);
  }

  depths(): { input: string; batches: number; bytes: number }[] {
    return [...this.queues.keys()].map((input) => ({ input, ...this.depthOf(input) }));
  }

  depthOf(input: string): { batches: number; bytes: number } {
    const queue = this.queueOf(input);
    return { batches: queue.length, bytes: queue.reduce((sum, { bytes }) => sum + bytes, 0) };
  }

  checkRoom(input: string, bytes: number): void {
    const room = budgetOf(this.limits).shares.ahead;
    const depth = this.depthOf(input);
    if (bytes > room) {
      const limit = `${formatBytes(room)} (a quarter of the budget)`;
      throw new Problem('too_large', `The batch is larger than the whole queue's ${limit}. Send it to /run instead.`);
    }
    if (depth.batches >= this.limits.maxFedBatches) {
      const waiting = `${depth.batches} batches (${formatBytes(depth.bytes)})`;
      throw new Problem('queue_full', `Input ${quote(input)} has ${waiting} waiting. Take one with /run, then retry.`);
    }
    if (this.limits.totalBytes() + bytes <= room) return;
    throw new Problem(
      'queue_full',
      'Fed batches hold a quarter of the memory budget. Take some with /run, then retry.',
    );
  }

  /** Unless it throws, the queue takes over `fed.call`. */
  push(input: string, fed: FedBatch): void {
    this.checkRoom(input, fed.bytes);
    this.queueOf(input).push(fed);
  }

  /** Runs on the oldest batch of every input. `seed` and the call's parameters win over those that came with the batches. */
  async runNext(call: Call, seed: bigint | undefined): Promise<{ result: RunResult; id?: string }> {
    const all = call.version.plan.inputs.map(({ name }) => name);
    const given = all.filter((name) => this.queues.get(name)?.length || !call.version.repeated?.includes(name));
    const names = given.length > 0 ? given : all;
    const empty = names.filter((name) => !this.queues.get(name)?.length);
    if (empty.length > 0) {
      const remedy = 'Send the inputs as the body, or feed them first.';
      throw new Problem('nothing_fed', `Nothing was fed to ${listOf(empty)}. ${remedy}`);
    }
    const taken = new Map(names.map((name) => [name, this.queueOf(name).shift() as FedBatch]));
    const batches = [...taken.values()].map(({ batch }) => batch);
    const first = <K extends 'id' | 'seed'>(key: K) => batches.find((b) => b[key] !== undefined)?.[key];
    try {
      for (const fed of taken.values()) call.setParameters(fed.call.parameters);
      const inputs = all.map((name) => taken.get(name)?.batch.inputs[0] ?? []);
      const failures = batches.flatMap((each) => each.failures ?? []);
      const result = await call.run({ inputs, failures, seed: seed ?? first('seed') });
      return { result, id: first('id') };
    } catch (error) {
      if (!PASSING_FAULTS.includes(toProblem(error).code)) throw error;
      for (const [name, fed] of taken) if (this.queues.get(name)?.unshift(fed)) taken.delete(name);
      throw error;
    } finally {
      for (const fed of taken.values()) fed.call.end();
    }
  }

  private queueOf(input: string): FedBatch[] {
    const queue = this.queues.get(input);
    if (queue) return queue;
    const known = listOf([...this.queues.keys()]);
    throw new Problem('input_not_found', `The pipeline has no input ${quote(input)}. Its inputs: ${known}.`);
  }
}
