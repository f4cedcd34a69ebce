import { randomBytes } from 'node:crypto';
import { connect, type Socket } from 'node:net';
import { MessageReader, OPCODE } from './websocket-framing.js';

const END_OF_HEAD = '\r\n\r\n';

export function upgradeRequest({ host, pathname, search }: URL): string {
  const lines = [
    `GET ${pathname}${search} HTTP/1.1`,
    `Host: ${host}`,
    'Connection: Upgrade',
    'Upgrade: websocket',
    'Sec-WebSocket-Version: 13',
    `Sec-WebSocket-Key: ${randomBytes(16).toString('base64')}`,
  ];
  return lines.join('\r\n') + END_OF_HEAD;
}

/** A WebSocket on which the client speaks first. A message lies in a reused buffer, valid only during `onMessage`. */
export function openLeanSocket(
  url: URL,
  onMessage: (message: Buffer, isBinary: boolean) => void,
  onEnd: (why: Error) => void,
): Promise<Socket> {
  return new Promise((resolve, reject) => {
    const reader = new MessageReader((opcode, message) => {
      if (opcode === OPCODE.binary || opcode === OPCODE.text) onMessage(message, opcode === OPCODE.binary);
      else socket.end();
    });
    let head: string | undefined = '';
    const callback = (count: number, room: Uint8Array) => {
      const bytes = (room as Buffer).subarray(0, count);
      if (head === undefined) reader.read(bytes);
      else if ((head += bytes.toString()).includes(END_OF_HEAD)) {
        if (head.startsWith('HTTP/1.1 101')) resolve(socket);
        else socket.destroy(new Error(`the server refused the stream: ${head}`));
        head = undefined;
      }
      return true;
    };
    const end = (why: Error) => {
      reject(why);
      onEnd(why);
    };
    const onread = { buffer: () => reader.room(), callback };
    const socket = connect({ host: url.hostname, port: Number(url.port), noDelay: true, onread });
    socket.on('error', end).on('close', () => end(new Error('the stream closed')));
    socket.write(upgradeRequest(url));
  });
}
