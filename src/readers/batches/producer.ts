import type { MessagePort } from 'node:worker_threads';
import { toProblem } from '../../addon/faults.js';
import type { Addon, Lease, SampleFailure } from '../../addon/types.js';
import { Call, type Runnable } from '../../engine/call.js';
import { Problem } from '../../errors/problem.js';
import { CallRecord } from '../../stats/call-record.js';
import type { Counters } from '../../stats/counters.js';
import { noteFailure } from '../../stats/outcomes.js';
import { releaseSamples } from '../datasets/dataset.js';
import type { DatasetHold, Intent } from '../datasets/shared-dataset.js';
import { quoteName } from '../errors.js';
import type { ReaderProgram, ReadRequest } from '../program.js';
import type { Files } from '../storage/files.js';
import type { FromProducer, Outcome, ToProducer } from './messages.js';
import { Prefetch } from './prefetch.js';
import { OddSamples, runBatch } from './run-batch.js';
import { endOf, Schedule, settleRequest } from './schedule.js';

interface ProducerOptions {
  addon: Addon;
  /** It stays open until the producer has closed. */
  version: Runnable;
  program: ReaderProgram;
  acquire(files: Files, intent: Intent): Promise<DatasetHold>;
  /** The producer closes their memory. */
  openFiles(): Files;
  counters: Counters;
  aheadBytes: () => number;
}

const SAMPLES_TO_NAME = 3;
/** These are about one batch. Any other fault would lose samples that are good, so it stops the stream instead. */
const BATCH_FAULTS = ['bad_samples', 'ragged_output', 'too_large'];

function badSamples(failures: SampleFailure[]): Problem {
  const named = failures.slice(0, SAMPLES_TO_NAME).map(({ key = '', detail }) => {
    const cause = detail.replace(/\.$/, '');
    return cause.includes(key) ? cause : `${quoteName(key)}: ${cause}`;
  });
  const more = failures.length > SAMPLES_TO_NAME ? `; and ${failures.length - SAMPLES_TO_NAME} more` : '';
  return new Problem('bad_samples', `${named.join('; ')}${more}. With "on_error": "skip" such samples are left out.`, {
    errors: failures,
  });
}

const plainProblemOf = (error: unknown) => toProblem(error).plain;

/** All that has been loaded since the stream began or was rewound. */
interface Loading {
  files: Files;
  prefetch: Prefetch;
  schedule: Promise<Schedule>;
}

/** One stream's batches, from the files to the engine's outputs. It runs on a reader thread until its port closes. */
export class Producer {
  /** Resolves when all that it held is back. */
  readonly closed: Promise<void>;
  /** From the first message. `batches` have come before the request's checkpoint. */
  private stream!: { caller: number; request: ReadRequest; batches: number };
  private loading: Loading | undefined;
  private hold: DatasetHold | undefined;
  private readonly oddSamples: OddSamples;
  private posting: Promise<void> = Promise.resolve();
  private posted = 0;
  /** How many more batches are made with nothing loaded ahead. */
  private lean = 0;
  /** Of the last batch that was posted. */
  private lastEpoch: number | undefined;
  /** Calls whose leases were posted, by the count of outcomes up to each. The stream may close before it claims them. */
  private readonly unclaimed = new Map<number, Call>();

  constructor(
    private readonly port: MessagePort,
    private readonly options: ProducerOptions,
  ) {
    this.oddSamples = new OddSamples(options.program.skipsErrors);
    port.on('message', (message: ToProducer) => this.hear(message));
    this.closed = new Promise((resolve) => port.once('close', resolve)).then(() => this.close());
  }

  private hear(message: ToProducer): void {
    if (message.type === 'next') return this.next(message);
    if (message.type === 'start') {
      this.stream = { ...message, batches: 0 };
      this.loading = this.load();
      return;
    }
    const { checkpoint, batches } = message;
    this.lean = message.lean;
    this.stream = { ...this.stream, request: { ...this.stream.request, checkpoint }, batches };
    this.unload();
  }

  private load(): Loading {
    const { addon, version, program, counters } = this.options;
    const isLean = () => this.lean > 0;
    const aheadBytes = () => (isLean() ? 0 : this.options.aheadBytes());
    const { caller, request, batches: before } = this.stream;
    const files = this.options.openFiles();
    const open = async () => {
      // Pinned memory needs CUDA started.
      await addon.buildPipeline(version.handle);
      const [start, end] = [settleRequest(program, request), endOf(request)];
      const intent = { ...start.sharding, first: start.epoch, end, listing: start.listing };
      this.hold ??= await this.options.acquire(files, intent);
      const stream = { counters, gpuOf: program.mayUseGpu ? caller : undefined };
      return Schedule.open(program, start, end, this.hold, { files, stream, aheadBytes });
    };
    const onEnd = (planned: number, error?: unknown) => {
      if (files.memory.signal.aborted) return;
      const batches = before + planned;
      if (batches === 0) this.hold?.leave();
      const problem = error === undefined ? undefined : plainProblemOf(error);
      // The batch that could not be planned never becomes a call.
      if (problem && problem.code !== 'cancelled') new CallRecord('reader', version).close(error);
      this.post({ type: 'ending', batches, problem });
    };
    const schedule = open();
    const [{ memory }, depth] = [files, program.loadDepth];
    const prefetch = new Prefetch(schedule, { memory, depth, bytes: aheadBytes, isLean, counters, onEnd });
    return { files, schedule, prefetch };
  }

  private unload(): void {
    const { loading } = this;
    this.loading = undefined;
    loading?.files.memory.abort();
    this.posting = this.posting.then(async () => {
      await loading?.prefetch.close();
      loading?.files.memory.close();
    });
  }

  private next({ destination, received }: ToProducer & { type: 'next' }): void {
    this.endCalls(received);
    const { addon, version } = this.options;
    const loading = (this.loading ??= this.load());
    const { caller, patienceMs } = loading.files.memory;
    const reader = { caller, isLean: this.lean > 0 };
    const record = new CallRecord('reader').continueTrace(this.stream.request.traceParent);
    const options = { caller: this.stream.caller, patienceMs, reader, record };
    const call = new Call(addon, { acquire: () => version, release: () => undefined }, options);
    const making = this.make(loading, call, destination).catch((error: unknown): [Outcome] => [
      { type: 'stop', problem: plainProblemOf(error) },
    ]);
    this.posting = this.posting.then(async () => {
      const [outcome, lease] = await making;
      const problem = 'problem' in outcome ? outcome.problem : undefined;
      // What is made ahead is cancelled whenever a consumer leaves, which is no failure.
      if (outcome.type === 'batch') call.finish();
      else if (problem && problem.code !== 'cancelled') call.finish(Problem.from(problem));
      // Its client may come back before this producer has closed.
      if (outcome.type === 'stop') this.hold?.leave(this.lastEpoch);
      else if (outcome.type !== 'crowded') this.lastEpoch = outcome.info.epoch;
      if (lease) addon.offerLease(lease);
      else call.end();
      this.unclaimed.set(++this.posted, call);
      this.post(outcome);
    });
  }

  private async make(loading: Loading, call: Call, destination: number | undefined): Promise<[Outcome, Lease?]> {
    const { program, counters } = this.options;
    const askedAt = performance.now();
    const batch = await loading.prefetch.take();
    if (!batch) return [{ type: 'stop' }];
    const loadedAt = performance.now();
    counters.add('readWaitMicros', (loadedAt - askedAt) * 1000);
    const { planned, samples } = batch;
    const { pass, checkpoint, counts } = planned;
    const place = { epoch: pass.epoch, checkpoint, counts, listing: this.hold?.listing ?? '' };
    try {
      counters.add('failedReads', samples.filter((sample) => 'error' in sample).length);
      const { skipsErrors, outputs: declared, keyInputs } = program;
      const givesText = this.stream.request.text ?? false;
      const reading = (await loading.schedule).whole;
      const context = {
        call,
        reading,
        skipsErrors,
        outputs: declared,
        keyInputs,
        oddSamples: this.oddSamples,
        givesText,
      };
      const { result, ...ran } = await runBatch(context, planned, samples, destination);
      const { lease, outputs, failures } = result;
      if (failures.length > 0 && !skipsErrors) throw badSamples(failures);
      if (failures[0]) noteFailure(call.version.outcomes, failures[0]);
      const offered = lease && { id: lease.id, byteLength: lease.bytes.byteLength };
      return [{ type: 'batch', info: { ...ran, ...place }, result: { outputs, failures }, lease: offered }, lease];
    } catch (error) {
      if ((error as { code?: string }).code === 'crowded') return [{ type: 'crowded' }];
      const problem = plainProblemOf(error);
      if (!BATCH_FAULTS.includes(problem.code)) throw error;
      const fields = { ...problem.fields, lost_keys: samples.map(({ key }) => key) };
      return [{ type: 'failed', problem: { ...problem, fields }, info: place }];
    } finally {
      releaseSamples(samples);
      if (this.lean > 0 && --this.lean === 0) loading.prefetch.topUp();
      counters.add('engineWaitMicros', (performance.now() - loadedAt) * 1000);
    }
  }

  /** A lease that the stream has claimed is no longer its call's to free. */
  private endCalls(upTo: number): void {
    for (const [count, call] of this.unclaimed) if (count <= upTo && this.unclaimed.delete(count)) call.end();
  }

  private post(message: FromProducer): void {
    this.port.postMessage(message);
  }

  private async close(): Promise<void> {
    this.hold?.leave(this.lastEpoch);
    this.unload();
    await this.posting;
    this.endCalls(Infinity);
    await this.hold?.release();
  }
}
