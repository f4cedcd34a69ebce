import { on } from 'node:events';
import { WebSocket } from 'ws';
import type { SampleError } from '#client';
import { loadAddon } from '../../addon/load.js';
import type { Entry } from '../../frames/frame.js';
import { byteLengthOf } from '../../frames/tensor.js';
import { isLoopback } from '../../readers/storage/remote/addresses.js';
import type { Tensors } from './results.js';

export interface Server {
  url: string;
  token: string | undefined;
}

interface SlotSet {
  count: number;
  bytes: number;
}

/** The fields that the server's messages may have. */
export interface Message {
  type: 'slots' | 'result' | 'error' | 'end';
  inputs?: { name: string; bytes: number }[];
  outputs?: { name: string; bytes: number }[];
  output?: number;
  tensors?: Record<string, Omit<Entry, 'name'> & { shape: number[] }>;
  errors?: SampleError[];
  revision?: string;
  keys?: string[];
  checkpoint?: string;
  needed_bytes?: number;
}

const HANDSHAKE_MS = 10_000;

/**
 * A stream whose batches pass through memory that this thread shares with a server on the same host. It is only a
 * quicker way: whatever it cannot do is left to the client, which waits, reconnects and words the errors.
 */
export class SlotStream {
  inputs: Uint8Array[] = [];
  private outputs: Uint8Array[] = [];
  private readonly messages: AsyncIterator<Buffer[], undefined>;

  private constructor(
    private readonly socket: WebSocket,
    signal: AbortSignal,
  ) {
    const close = () => this.close();
    signal.addEventListener('abort', close);
    socket.on('close', () => signal.removeEventListener('abort', close)).on('error', () => undefined);
    this.messages = on(socket, 'message', { close: ['close'] }) as AsyncIterator<Buffer[], undefined>;
  }

  /** Undefined if the server is elsewhere or has no room, or if the engine is not built here. */
  static async open(
    { url, token }: Server,
    target: string,
    slots: { inputs?: SlotSet; outputs: SlotSet },
    signal: AbortSignal,
  ): Promise<SlotStream | undefined> {
    if (!isLoopback(new URL(url)) || signal.aborted) return undefined;
    const headers = token ? { authorization: `Bearer ${token.trim()}` } : {};
    const socket = new WebSocket(`${url}/v1/pipelines/${target}`, { headers, handshakeTimeout: HANDSHAKE_MS });
    const stream = new SlotStream(socket, signal);
    socket.on('open', () => stream.send({ type: 'slots', ...slots }));
    const { inputs, outputs } = (await stream.receive()) ?? {};
    try {
      if (!inputs || !outputs) return void stream.close();
      const addon = loadAddon();
      const map = ({ name, bytes }: { name: string; bytes: number }) =>
        new Uint8Array(addon.mapSharedMemory(name, bytes));
      [stream.inputs, stream.outputs] = [inputs.map(map), outputs.map(map)];
    } catch {
      return void stream.close();
    }
    stream.release([...outputs.keys()]);
    return stream;
  }

  send(message: object): void {
    this.socket.send(JSON.stringify(message));
  }

  /** Calls are answered in their order. Undefined once the stream is closed. */
  async receive(): Promise<Message | undefined> {
    const { value } = await this.messages.next().catch(() => ({ value: undefined }));
    return value && (JSON.parse(String(value[0])) as Message);
  }

  /** Views of a result's slot. */
  tensorsOf({ output = 0, tensors = {} }: Message): Tensors {
    const slot = this.outputs[output] as Uint8Array;
    return new Map(
      Object.entries(tensors).map(([name, { dtype, shape, offset }]) => [
        name,
        { dtype, shape, data: slot.subarray(offset, offset + byteLengthOf(dtype, shape)) },
      ]),
    );
  }

  release(outputs: number[]): void {
    this.send({ type: 'release', outputs });
  }

  close(): void {
    this.socket.terminate();
  }
}
