// ModelInfer and ModelStreamInfer. Each request becomes a `Call`.
import { toProblem } from '../../addon/faults.js';
import type { Addon } from '../../addon/types.js';
import { withResolvers } from '../../base/promises.js';
import { Call } from '../../engine/call.js';
import { CLOSE_GRACE_MS, type PipelineVersion } from '../../engine/compile.js';
import { LastBatches } from '../../engine/last-batches.js';
import type { Pipeline } from '../../engine/pipeline.js';
import type { Registry } from '../../engine/registry.js';
import { Problem } from '../../errors/problem.js';
import { formatBytes, quote } from '../../errors/wording.js';
import type { Admission } from '../../limits/admission.js';
import { roomIn } from '../../limits/budget.js';
import type { Settings } from '../../settings.js';
import { CallRecord } from '../../stats/call-record.js';
import { decompress } from '../body.js';
import { pipelineNameOf } from '../model.js';
import type { TritonService } from '../service.js';
import {
  type Address,
  addressIn,
  decodeRequest,
  encodeResponse,
  encodeStreamError,
  HEAD_BYTES,
  unaddressed,
} from './tensors.js';
import { lengthOf, type Prefix, type Rpc } from './wire.js';

export interface InferenceServices {
  addon: Addon;
  admission: Admission;
  registry: Registry;
  settings: Settings;
  triton: TritonService;
}

export function codingOf({ headers }: Rpc): 'gzip' | 'deflate' {
  const coding = headers['grpc-encoding'];
  if (coding === 'gzip' || coding === 'deflate') return coding;
  throw new Problem('not_found', `The message is compressed by ${quote(coding)}. Use gzip, deflate or none.`);
}

/** One request, from its first bytes until its response has been sent. */
class Exchange {
  address: Address | undefined;
  readonly record = new CallRecord('grpc');
  private head = Buffer.alloc(0);
  private held: { pipeline: Pipeline; call: Call<PipelineVersion> } | undefined;
  private cutOff: NodeJS.Timeout | undefined;

  constructor(
    private readonly services: InferenceServices,
    private readonly rpc: Rpc,
    private readonly prefix: Prefix,
  ) {
    this.record.continueTrace(rpc.headers);
  }

  /** Reads only as far as the model's name and the request's id, so that a refusal costs nothing more. */
  async readAddress(): Promise<void> {
    const { length, isCompressed } = this.prefix;
    if (isCompressed) codingOf(this.rpc);
    await this.rpc.read((this.head = Buffer.allocUnsafe(Math.min(length, HEAD_BYTES))));
    this.address = addressIn(this.head, isCompressed);
    const { registry } = this.services;
    const name = pipelineNameOf(this.address.model_name);
    if (registry.has(name)) this.record.version = registry.get(name).current.version;
    this.checkSize(length);
    if (this.address.model_name === '') throw unaddressed();
    await registry.lookUp(name, this.address.model_version);
  }

  admit(lastBatchesOf?: (pipeline: Pipeline) => LastBatches): void {
    const { addon, admission, triton } = this.services;
    const { model_name, model_version } = this.address as Address;
    this.rpc.throwIfStopped();
    const pipeline = triton.model(model_name, model_version);
    const lastBatches = pipeline.current.version.repeated && lastBatchesOf?.(pipeline);
    const queue = { admission, bytes: this.prefix.length };
    const call = new Call(addon, pipeline, { queue, lastBatches, record: this.record });
    this.held = { pipeline, call };
    this.rpc.calls.add(call);
    pipeline.onDestroy.add(this.onDestroy);
    call.limitTime(this.rpc.headers['headrace-timeout']?.toString());
  }

  /** The response, as views of the call's lease. Once `onRead` is called, the next request may be read. */
  async run(isStreamed: boolean, onRead?: () => void): Promise<Uint8Array[]> {
    const { pipeline, call } = this.held as NonNullable<typeof this.held>;
    const { triton, settings } = this.services;
    const read = async () => {
      const sent = new Uint8Array((await call.allocate(this.prefix.length, 'request')).bytes);
      sent.set(this.head);
      await this.rpc.read(sent.subarray(this.head.length), call);
      const bytes = this.prefix.isCompressed ? await decompress(call, codingOf(this.rpc), sent, this.checkSize) : sent;
      return decodeRequest(bytes, this.address as Address, settings.maxHeaderBytes);
    };
    const chunks = await triton.infer(pipeline, call, {
      read: () => read().finally(onRead),
      render: async (response) => encodeResponse(response, isStreamed),
    });
    call.finish();
    return chunks;
  }

  end(): void {
    if (!this.held) return;
    const { pipeline, call } = this.held;
    clearInterval(this.cutOff);
    pipeline.onDestroy.delete(this.onDestroy);
    this.rpc.calls.delete(call);
    call.end();
  }

  private readonly checkSize = (length: number) => {
    const limit = this.services.settings.maxFrameBytes;
    if (length <= limit) return;
    const cause = `The gRPC message has ${this.prefix.isCompressed ? 'at least ' : ''}${length} bytes`;
    const remedy = 'Send less, use shared memory, or raise HEADRACE_MAX_FRAME_BYTES.';
    throw new Problem('too_large', `${cause}, and the limit is ${formatBytes(limit)}. ${remedy}`);
  };

  private readonly onDestroy = () => {
    this.held?.call.cancel(new Problem('pipeline_closed', 'The pipeline was destroyed during the call.'));
    this.cutOff = setInterval(() => this.rpc.isSending && this.rpc.reset(), CLOSE_GRACE_MS);
  };
}

export async function inferOnce(services: InferenceServices, rpc: Rpc, prefix: Prefix): Promise<void> {
  const exchange = new Exchange(services, rpc, prefix);
  try {
    await exchange.readAddress();
    exchange.admit();
    await rpc.send(await exchange.run(false), true);
  } catch (error) {
    exchange.record.close(error);
    throw error;
  } finally {
    exchange.end();
  }
}

/** Until a response has shown their size, a few large ones could fill the budget. */
const REQUESTS_BEFORE_A_RESPONSE = 4;

/** Gives every request one response, in order, with many in flight. A request that fails leaves the stream open. */
export class InferenceStream {
  /** For each request in flight, what it counts against the stream's bound, and when its response has been sent. */
  private readonly inFlight: { bytes: number; sent: Promise<void> }[] = [];
  private readonly repeating = new Map<Pipeline, { batches: LastBatches; forget: () => void }>();
  private lastResponseBytes: number | undefined;
  /** With Triton's header `triton_grpc_error`, the first failure, which ends the stream and becomes its status. */
  private failure: Problem | undefined;

  constructor(
    private readonly services: InferenceServices,
    private readonly rpc: Rpc,
    /** Told how each request ended. */
    private readonly report: (startedAt: number, problem?: Problem) => void,
  ) {}

  async serve(): Promise<void> {
    try {
      for (let prefix; (prefix = await this.rpc.next({ mayIdle: true }));) {
        await this.start(prefix);
        while (this.isFull) await this.inFlight[0]?.sent;
      }
    } finally {
      await this.inFlight.at(-1)?.sent;
      for (const { forget } of this.repeating.values()) forget();
    }
    if (this.failure) throw this.failure;
  }

  private get isFull(): boolean {
    const { addon, settings } = this.services;
    const { length } = this.inFlight;
    if (length === 0) return false;
    if (length >= settings.maxStreamFrames) return true;
    if (this.lastResponseBytes === undefined && length >= REQUESTS_BEFORE_A_RESPONSE) return true;
    const bytes = this.inFlight.reduce((sum, request) => sum + request.bytes, 0);
    return bytes >= settings.maxStreamBytes || roomIn(addon, settings, 'answers') <= 0;
  }

  /** A full queue holds a stream back for as long as it has requests of its own in flight. */
  private async admit(exchange: Exchange, earlier: Promise<void>[]): Promise<void> {
    for (const sent of earlier) {
      try {
        return exchange.admit(this.lastBatchesOf);
      } catch (error) {
        if (toProblem(error).code !== 'overloaded') throw error;
        await sent;
      }
    }
    exchange.admit(this.lastBatchesOf);
  }

  private readonly lastBatchesOf = (pipeline: Pipeline): LastBatches => {
    const known = this.repeating.get(pipeline);
    if (known) return known.batches;
    const batches = new LastBatches(this.services.addon, pipeline);
    const forget = () => {
      batches.clear();
      pipeline.onDestroy.delete(forget);
      this.repeating.delete(pipeline);
    };
    pipeline.onDestroy.add(forget);
    this.repeating.set(pipeline, { batches, forget });
    return batches;
  };

  /** Resolves once the request has been read or refused. */
  private start(prefix: Prefix): Promise<void> {
    const exchange = new Exchange(this.services, this.rpc, prefix);
    const earlier = this.inFlight.map(({ sent }) => sent);
    const [read, sent] = [withResolvers(), withResolvers()];
    const request = { bytes: Math.max(prefix.length, this.lastResponseBytes ?? 0), sent: sent.promise };
    this.inFlight.push(request);
    const respond = async () => {
      let chunks: Uint8Array[];
      let problem: Problem | undefined;
      try {
        await exchange.readAddress();
        await this.admit(exchange, earlier);
        chunks = await exchange.run(true, read.resolve);
        this.lastResponseBytes = lengthOf(chunks);
      } catch (error) {
        chunks = encodeStreamError((problem = toProblem(error)), exchange.address);
        exchange.record.close(problem);
        exchange.end();
      }
      read.resolve();
      request.bytes = lengthOf(chunks);
      await earlier.at(-1);
      if (problem && this.rpc.headers.triton_grpc_error === 'true') this.rpc.abort((this.failure ??= problem));
      if (!this.failure) await this.rpc.send(chunks);
      this.report(exchange.record.startedAt, problem);
    };
    void respond()
      .catch((error: unknown) => this.rpc.abort((this.failure ??= toProblem(error))))
      .finally(() => {
        exchange.end();
        this.inFlight.shift();
        sent.resolve();
      });
    return read.promise;
  }
}
