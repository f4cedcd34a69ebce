import { once } from 'node:events';
import { WebSocket } from 'ws';
import { decodeFrame, encodeFrame } from '../support/frames.js';
import { inputName, type Spec } from '../support/spec.js';
import type { Connection } from './connection.js';
import { map, readerOf, type Slot, type SlotResult } from './slot-memory.js';

export interface SlotOptions {
  outputs: 'shared' | 'cuda';
  /** Each call copies its frame into a slot; otherwise all frames are written once, before the first call. */
  copies: boolean;
}

const FRAME_ALIGNMENT = 256;

const aligned = (bytes: number) => Math.ceil(bytes / FRAME_ALIGNMENT) * FRAME_ALIGNMENT;

/** A stream on which each message but a release gets one answer, in order. */
async function openStream(origin: string, spec: Spec) {
  const socket = new WebSocket(`${origin}/v1/pipelines/${spec.name}/stream`, {
    maxPayload: 0,
    perMessageDeflate: false,
  });
  const waiting: { resolve(answer: unknown): void; reject(error: Error): void }[] = [];
  const failAll = (error: Error) => waiting.splice(0).forEach((call) => call.reject(error));
  socket.on('message', (message: Buffer, isBinary) => {
    const answer = isBinary ? message : (JSON.parse(message.toString()) as { type: string });
    const call = waiting.shift();
    if ('type' in answer && answer.type === 'error')
      call?.reject(new Error(`the server answered ${message.toString()}`));
    else call?.resolve(answer);
  });
  socket.on('error', failAll).on('close', (code) => failAll(new Error(`the stream closed with code ${code}`)));
  await once(socket, 'open');
  const ask = (message: Buffer | object) =>
    new Promise((resolve, reject) => {
      waiting.push({ resolve, reject });
      socket.send(Buffer.isBuffer(message) ? message : JSON.stringify(message), (error) => error && failAll(error));
    });
  return { ask, close: () => socket.close() };
}

/** Slots are sized at the first call, so every `prepare` must come before it. */
export function connectSlots({ outputs: memory, copies }: SlotOptions) {
  return async (origin: string, spec: Spec, inFlight: number): Promise<Connection> => {
    const { ask, close } = await openStream(origin, spec);
    const frames: { bytes: Buffer; offset: number }[] = [];
    let inputBytes = 0;

    const setUp = async () => {
      let outputBytes = 1;
      for (const { bytes } of frames) {
        outputBytes = Math.max(outputBytes, decodeFrame((await ask(bytes)) as Buffer).data.length);
      }
      const slots = (await ask({
        type: 'slots',
        inputs: { count: copies ? inFlight : 1, bytes: inputBytes },
        outputs: { count: inFlight, bytes: outputBytes, memory },
      })) as { inputs: (Slot & { pinned: boolean })[]; outputs: Slot[] };
      if (spec.device === 'gpu' && !slots.inputs.every(({ pinned }) => pinned))
        console.error('The slots are not pinned.');
      const inputs = slots.inputs.map(map);
      if (!copies) for (const { bytes, offset } of frames) inputs[0]?.set(bytes, offset);
      return {
        inputs,
        idle: [...inputs.keys()],
        readers: slots.outputs.map((slot) => readerOf(slot)),
        held: [...slots.outputs.keys()],
      };
    };
    let ready: ReturnType<typeof setUp> | undefined;

    return {
      prepare(batch, seed) {
        const bytes = encodeFrame(inputName(spec), batch, seed === undefined ? {} : { seed: `${seed}` });
        const offset = copies ? 0 : inputBytes;
        inputBytes = Math.max(inputBytes, offset + aligned(bytes.length));
        frames.push({ bytes, offset });
        return async (inspect) => {
          const { inputs, idle, readers, held } = await (ready ??= setUp());
          const input = copies ? idle.shift() : 0;
          if (input === undefined) throw new Error(`more than ${inFlight} calls are in flight`);
          if (copies) inputs[input]?.set(bytes);
          const run = { type: 'run', input, offset, bytes: bytes.length, release: held.splice(0) };
          const { output, tensors } = (await ask(run)) as SlotResult;
          if (copies) idle.push(input);
          const [[tensor], read] = [Object.values(tensors), readers[output]];
          if (inspect && tensor && read) inspect(read(tensor));
          held.push(output);
        };
      },
      close,
    };
  };
}
