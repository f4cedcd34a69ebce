import { once } from 'node:events';
import { WebSocket } from 'ws';
import { decodeFrame, encodeFrame } from '../support/frames.js';
import { inputName, type Spec } from '../support/spec.js';
import type { Connection } from './connection.js';

export async function connectWebSocket(origin: string, spec: Spec): Promise<Connection> {
  const socket = new WebSocket(`${origin}/v1/pipelines/${spec.name}/stream`, {
    maxPayload: 0,
    perMessageDeflate: false,
  });
  // Answers come in the order of the requests.
  const waiting: { resolve(frame: Buffer): void; reject(error: Error): void }[] = [];
  const failAll = (error: Error) => waiting.splice(0).forEach((call) => call.reject(error));
  socket.on('message', (message: Buffer, isBinary) => {
    const call = waiting.shift();
    if (isBinary) call?.resolve(message);
    else call?.reject(new Error(`the server answered ${message.toString()}`));
  });
  socket.on('error', failAll).on('close', (code) => failAll(new Error(`the stream closed with code ${code}`)));
  await once(socket, 'open');

  return {
    prepare(batch, seed) {
      const request = encodeFrame(inputName(spec), batch, seed === undefined ? {} : { seed: `${seed}` });
      return async (inspect) => {
        const answer = await new Promise<Buffer>((resolve, reject) => {
          waiting.push({ resolve, reject });
          socket.send(request, (error) => error && failAll(error));
        });
        inspect?.(decodeFrame(answer));
      };
    },
    close: () => socket.close(),
  };
}
