// A client of streams that a reader feeds. It uses an ordinary WebSocket library, as a trainer would.
import { on, once } from 'node:events';
import { WebSocket } from 'ws';
import { parseFrame } from '../support/frames.js';
import type { Spec } from '../support/spec.js';
import type { Tensor } from '../support/tensors.js';
import { readerOf, type Slot, type SlotResult } from './slot-memory.js';

/** Valid until the next batch is asked for. */
export interface Batch {
  keys: string[];
  epoch: number;
  tensor(name: string): Tensor;
}

export interface StreamOptions {
  query?: Record<string, number>;
  /** Batches that the server may send ahead, which is also the number of slots. */
  credit: number;
  /** Without these the batches come as frames. */
  slots?: { bytes: number; memory: 'shared' | 'cuda'; python: string };
}

type Message =
  | { type: 'slots'; outputs: Slot[] }
  | ({ type: 'result'; keys: string[]; epoch: number } & SlotResult)
  | { type: 'end' | 'error' };

function missing(name: string): never {
  throw new Error(`the batch has no ${name}`);
}

function batchOf(frame: Buffer): Batch {
  const { metadata, tensors } = parseFrame(frame);
  return {
    keys: JSON.parse(metadata.keys ?? missing('keys')) as string[],
    epoch: Number(metadata.epoch),
    tensor: (name) => tensors.get(name) ?? missing(name),
  };
}

export async function* readBatches(origin: string, spec: Spec, options: StreamOptions): AsyncGenerator<Batch> {
  const { query = {}, credit, slots } = options;
  const url = new URL(`${origin}/v1/pipelines/${spec.name}/stream`);
  for (const [name, value] of Object.entries(query)) url.searchParams.set(name, `${value}`);
  const socket = new WebSocket(url, { maxPayload: 0, perMessageDeflate: false });
  const messages = on(socket, 'message', { close: ['close'] }) as AsyncIterable<[Buffer, boolean]>;
  const send = (message: object) => socket.send(JSON.stringify(message));
  const allow = (batches: number, outputs?: number[]) => {
    if (outputs) send({ type: 'release', outputs });
    send({ type: 'credit', batches });
  };
  let readers: ReturnType<typeof readerOf>[] = [];
  await once(socket, 'open');
  try {
    if (slots) send({ type: 'slots', outputs: { count: credit, bytes: slots.bytes, memory: slots.memory } });
    else allow(credit);
    for await (const [data, isBinary] of messages) {
      if (isBinary) {
        yield batchOf(data);
        allow(1);
        continue;
      }
      const message = JSON.parse(data.toString()) as Message;
      if (message.type === 'slots') {
        readers = message.outputs.map((slot) => readerOf(slot, slots?.python));
        allow(credit, [...readers.keys()]);
      } else if (message.type === 'result') {
        const { keys, epoch, output, tensors } = message;
        yield { keys, epoch, tensor: (name) => (readers[output] ?? missing('slot'))(tensors[name] ?? missing(name)) };
        allow(1, [output]);
      } else if (message.type === 'end') return;
      else throw new Error(`the server answered ${data.toString()}`);
    }
    throw new Error('the stream closed before its end');
  } finally {
    socket.terminate();
  }
}
