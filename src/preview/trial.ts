import type { Addon, GraphNode, Lease, OperatorSchema, RunResult, Sample, ValueRef } from '../addon/types.js';
import { Call } from '../engine/call.js';
import { runnableOf } from '../engine/compile.js';
import { outputsOf } from '../engine/frames.js';
import { Problem } from '../errors/problem.js';
import { BatchConsumer } from '../readers/batches/consumer.js';
import type { ReaderProgram } from '../readers/program.js';
import type { ReaderThreads } from '../readers/threads/reader-threads.js';
import type { Settings } from '../settings.js';
import type { CheckedGraph } from '../spec/graph.js';
import { Counters } from '../stats/counters.js';
import type { NodePreview, Preview, Value } from './describe.js';

export interface Means {
  addon: Addon;
  readers: ReaderThreads;
  settings: Settings;
  operators: readonly OperatorSchema[];
}

function pastTheEnd(position: number, samples: number): Problem {
  const fields = samples > 0 ? { suggestion: String(samples - 1) } : {};
  return new Problem('invalid_parameter', `"sample" is ${position}, but an epoch has ${samples}.`, fields);
}

/**
 * A pipeline of one sample that nobody else knows of, and its outputs. It stays open for as long as they are used, or
 * the ledger would take them for orphans.
 */
export class Trial {
  values: Value[] = [];
  error: NodePreview['error'];
  private readonly call: Call;

  constructor(
    private readonly means: Means,
    private readonly signal: AbortSignal,
    { name, device, seed, threads, parameters }: CheckedGraph,
    nodes: GraphNode[],
    wanted: ValueRef[],
  ) {
    signal.throwIfAborted();
    const { addon } = means;
    const outputs = wanted.map((from, index) => ({ name: String(index), from, ragged: true }));
    const version = runnableOf(addon, means.settings, {
      name,
      device,
      seed,
      threads,
      nodes,
      outputs,
      batchSize: 1,
      onError: 'skip',
      parameters,
    });
    this.call = new Call(addon, { acquire: () => version, release: () => addon.closePipeline(version.handle, false) });
    signal.addEventListener('abort', this.cancel);
  }

  async run(inputs: Sample[], seed: bigint, parameters: Call['parameters']): Promise<void> {
    this.call.setParameters(parameters);
    this.keep(await this.call.run({ inputs: inputs.map((sample) => [sample]), seed }));
  }

  /** Takes the sample at `position` in the first epoch of all shards together. */
  async read(program: ReaderProgram, position: number): Promise<Pick<Preview, 'key' | 'samples'>> {
    const { call, means } = this;
    const single = { ...program, outputs: [], batchSize: 1, depth: 1, skipsErrors: true, indexesEarly: false };
    const readers = { program: single, counters: new Counters().cells };
    const { port, closed } = means.readers.openProducer(call.version, readers);
    const consumer = new BatchConsumer(means.addon, means.settings, port);
    try {
      consumer.start(call.caller, { shardId: 0, numShards: 1, lastBatch: 'partial', epochs: 1 });
      const skip = async () => {
        const delivery = await consumer.next(0, this.signal);
        if (delivery.type === 'batch' && delivery.lease) call.free(delivery.lease);
        return delivery;
      };
      for (let count = 0; count < position; count++) {
        const skipped = await skip();
        if (skipped.type === 'stop') throw skipped.problem ?? pastTheEnd(position, count);
      }
      const delivery = await consumer.next(0, this.signal);
      if (delivery.type !== 'batch') throw delivery.problem ?? pastTheEnd(position, position);
      this.keep({ ...delivery.result, lease: call.adopt(delivery.lease as Lease) });
      const key = delivery.info.keys[0] ?? delivery.result.failures[0]?.key;
      // Counting a large dataset would take long, and one more sample tells whether this was the last.
      const next = await skip();
      return { key, samples: next.type === 'stop' && !next.problem ? position + 1 : undefined };
    } finally {
      consumer.close();
      await Promise.all([means.readers.drop(call.version.handle), closed]);
    }
  }

  close(): void {
    this.signal.removeEventListener('abort', this.cancel);
    this.call.end();
  }

  private readonly cancel = () => this.call.cancel(this.signal.reason as Problem);

  private keep(result: RunResult): void {
    const [[failure], outputs] = [result.failures, outputsOf(this.call.version.plan, result)];
    if (failure) this.error = { code: failure.code, detail: failure.detail };
    else this.values = outputs.flatMap(({ samples, layout }) => samples.map((sample) => ({ ...sample, layout })));
  }
}
