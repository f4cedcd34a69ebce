import { randomBytes } from 'node:crypto';
import { connect } from 'node:net';
import { decodeFrame, encodeFrame } from '../support/frames.js';
import { inputName, type Spec } from '../support/spec.js';
import type { Connection } from './connection.js';
import { maskedMessage, MessageReader, OPCODE } from './websocket-framing.js';

const END_OF_HEAD = '\r\n\r\n';

function upgradeRequest({ host, pathname }: URL): string {
  const lines = [
    `GET ${pathname} HTTP/1.1`,
    `Host: ${host}`,
    'Connection: Upgrade',
    'Upgrade: websocket',
    'Sec-WebSocket-Version: 13',
    `Sec-WebSocket-Key: ${randomBytes(16).toString('base64')}`,
  ];
  return lines.join('\r\n') + END_OF_HEAD;
}

/**
 * A client lean enough not to cap the server's figure. A request is masked once, with a random key, and those bytes
 * are sent on every call; an ordinary client draws a key and masks each time. The server's work is the same. Each
 * answer is read whole into a reused buffer, and parsed only if the call inspects it.
 */
export async function connectWebSocket(origin: string, spec: Spec): Promise<Connection> {
  const url = new URL(`${origin}/v1/pipelines/${spec.name}/stream`);
  // The handshake's answer, then the calls' answers, in the order of the requests.
  const waiting: { take(answer: Buffer): void; reject(error: unknown): void }[] = [];
  const failAll = (error: Error) => waiting.splice(0).forEach((call) => call.reject(error));
  const settle = (answer: Buffer) => {
    const call = waiting.shift();
    try {
      call?.take(answer);
    } catch (error) {
      call?.reject(error);
    }
  };

  const reader = new MessageReader((opcode, message) => {
    if (opcode === OPCODE.binary) settle(message);
    else if (opcode === OPCODE.text) waiting.shift()?.reject(new Error(`the server answered ${message.toString()}`));
    else socket.end();
  });
  let head: string | undefined = '';
  const callback = (count: number, room: Uint8Array) => {
    const bytes = (room as Buffer).subarray(0, count);
    if (head === undefined) reader.read(bytes);
    else if ((head += bytes.toString()).includes(END_OF_HEAD)) {
      if (head.startsWith('HTTP/1.1 101')) settle(bytes);
      else socket.destroy(new Error(`the server refused the stream: ${head}`));
      head = undefined;
    }
    return true;
  };
  const onread = { buffer: () => reader.room(), callback };
  const socket = connect({ host: url.hostname, port: Number(url.port), noDelay: true, onread });
  socket.on('error', failAll).on('close', () => failAll(new Error('the stream closed')));

  const exchange = (request: Buffer | string, use?: (answer: Buffer) => void) =>
    new Promise<void>((resolve, reject) => {
      waiting.push({ take: (answer) => resolve(use?.(answer)), reject });
      socket.write(request, (error) => error && failAll(error));
    });
  await exchange(upgradeRequest(url));

  return {
    prepare(batch, seed) {
      const frame = encodeFrame(inputName(spec), batch, seed === undefined ? {} : { seed: `${seed}` });
      const request = maskedMessage(OPCODE.binary, frame);
      return (inspect) => exchange(request, inspect && ((answer) => inspect(decodeFrame(answer))));
    },
    close: () => void socket.end(maskedMessage(OPCODE.close, Buffer.alloc(0))),
  };
}
