// A client's side of RFC 6455, with no work for each call beyond what the kernel does.
import { randomBytes } from 'node:crypto';

export const OPCODE = { continuation: 0, text: 1, binary: 2, close: 8 };
const FIN = 0x80;
const MASKED = 0x80;
const SCRATCH_BYTES = 64 * 1024;

/** A whole message, masked with a random key. */
export function maskedMessage(opcode: number, payload: Buffer): Buffer {
  const { length } = payload;
  const lengthBytes = length < 126 ? 0 : length < 2 ** 16 ? 2 : 8;
  const start = 2 + lengthBytes + 4;
  const message = Buffer.alloc(start + length);
  message[0] = FIN | opcode;
  message[1] = MASKED | (lengthBytes === 0 ? length : lengthBytes === 2 ? 126 : 127);
  if (lengthBytes === 2) message.writeUInt16BE(length, 2);
  if (lengthBytes === 8) message.writeBigUInt64BE(BigInt(length), 2);
  const key = randomBytes(4);
  key.copy(message, start - 4);
  for (let at = 0; at < length; at++) message[start + at] = (payload[at] ?? 0) ^ (key[at % 4] ?? 0);
  return message;
}

/** Assembles each of a server's messages, whole, in one reused buffer. It is made for a socket's `onread`. */
export class MessageReader {
  private readonly scratch = Buffer.allocUnsafeSlow(SCRATCH_BYTES);
  private header: number[] = [];
  private message = Buffer.alloc(0);
  private filled = 0;
  /** Where the current frame's payload ends in `message`. */
  private end = 0;
  private opcode = 0;
  private isLast = false;

  /** `message` is valid only during the call. */
  constructor(private readonly onMessage: (opcode: number, message: Buffer) => void) {}

  /** Where the next read should land. */
  room(): Buffer {
    return this.end - this.filled >= SCRATCH_BYTES ? this.message.subarray(this.filled, this.end) : this.scratch;
  }

  read(bytes: Buffer): void {
    if (bytes.buffer === this.message.buffer) return this.advance(bytes.length);
    for (let at = 0; at < bytes.length;) {
      if (this.filled === this.end) this.addToHeader(bytes.readUInt8(at++));
      else {
        const count = bytes.copy(this.message, this.filled, at, Math.min(bytes.length, at + this.end - this.filled));
        at += count;
        this.advance(count);
      }
    }
  }

  private addToHeader(byte: number): void {
    this.header.push(byte);
    const [first = 0, form = 0, ...digits] = this.header;
    if (this.header.length < (form === 127 ? 10 : form === 126 ? 4 : 2)) return;
    this.header = [];
    this.isLast = (first & FIN) !== 0;
    if ((first & ~FIN) !== OPCODE.continuation) this.opcode = first & ~FIN;
    this.end += form < 126 ? form : digits.reduce((length, digit) => length * 256 + digit);
    if (this.end > this.message.length) {
      const larger = Buffer.allocUnsafeSlow(this.end);
      this.message.copy(larger, 0, 0, this.filled);
      this.message = larger;
    }
    this.advance(0);
  }

  private advance(count: number): void {
    this.filled += count;
    if (this.filled < this.end || !this.isLast) return;
    const message = this.message.subarray(0, this.end);
    this.filled = this.end = 0;
    this.onMessage(this.opcode, message);
  }
}
