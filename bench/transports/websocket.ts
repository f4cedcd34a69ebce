import { decodeFrame, encodeFrame } from '../support/frames.js';
import { inputName, type Spec } from '../support/spec.js';
import type { Connection } from './connection.js';
import { openLeanSocket } from './lean-socket.js';
import { maskedMessage, OPCODE } from './websocket-framing.js';

/**
 * A client lean enough not to cap the server's figure. A request is masked once, with a random key, and those bytes
 * are sent on every call; an ordinary client draws a key and masks each time. The server's work is the same. Each
 * answer is read whole into a reused buffer, and parsed only if the call inspects it.
 */
export async function connectWebSocket(origin: string, spec: Spec): Promise<Connection> {
  const url = new URL(`${origin}/v1/pipelines/${spec.name}/stream`);
  // The calls' answers come in the order of the requests.
  const waiting: { take(answer: Buffer): void; reject(error: unknown): void }[] = [];
  const failAll = (error: Error) => waiting.splice(0).forEach((call) => call.reject(error));
  const settle = (answer: Buffer, isBinary: boolean) => {
    const call = waiting.shift();
    try {
      if (!isBinary) throw new Error(`the server answered ${answer.toString()}`);
      call?.take(answer);
    } catch (error) {
      call?.reject(error);
    }
  };

  const socket = await openLeanSocket(url, settle, failAll);

  const exchange = (request: Buffer, use?: (answer: Buffer) => void) =>
    new Promise<void>((resolve, reject) => {
      waiting.push({ take: (answer) => resolve(use?.(answer)), reject });
      socket.write(request, (error) => error && failAll(error));
    });

  return {
    prepare(batch, seed) {
      const frame = encodeFrame(inputName(spec), batch, seed === undefined ? {} : { seed: `${seed}` });
      const request = maskedMessage(OPCODE.binary, frame);
      return (inspect) => exchange(request, inspect && ((answer) => inspect(decodeFrame(answer))));
    },
    close: () => void socket.end(maskedMessage(OPCODE.close, Buffer.alloc(0))),
  };
}
