import { pipeline } from 'node:stream/promises';
import type { Transform } from 'node:stream';
import { constants, createDeflate, createGunzip, createGzip, createInflate } from 'node:zlib';
import type { Call } from '../engine/call.js';
import { messageOf, Problem } from '../errors.js';
import { quote } from '../wording.js';

const PIECE_BYTES = 256 * 1024;
const codings = {
  gzip: { pack: createGzip, unpack: createGunzip },
  deflate: { pack: createDeflate, unpack: createInflate },
};
export type Coding = keyof typeof codings;

const isCoding = (name: string): name is Coding => Object.hasOwn(codings, name);

export function requestCoding(contentEncoding = 'identity'): Coding | undefined {
  const name = contentEncoding.toLowerCase();
  if (isCoding(name)) return name;
  if (name === 'identity') return undefined;
  throw new Problem('bad_request', `The Content-Encoding ${quote(name)} is not known. Use gzip, deflate or none.`);
}

/** Only for a client that names one alone. Most HTTP libraries list several unasked, and compressing tensors is slow. */
export function answerCoding(acceptEncoding = ''): Coding | undefined {
  const name = acceptEncoding.toLowerCase();
  return isCoding(name) ? name : undefined;
}

/** zlib gets copies, since after a fault its thread may still be reading when the leases go back. */
function* piecesOf(chunks: Uint8Array[]): Generator<Buffer> {
  for (const chunk of chunks) {
    for (let at = 0; at < chunk.length; at += PIECE_BYTES) yield Buffer.from(chunk.subarray(at, at + PIECE_BYTES));
  }
}

function pass(chunks: Uint8Array[], zlib: Transform, take: (piece: Buffer) => void): Promise<void> {
  return pipeline(piecesOf(chunks), zlib, async (pieces: AsyncIterable<Buffer>) => {
    for await (const piece of pieces) take(piece);
  });
}

/** Gives views of the call's leases. */
export async function compress(call: Call, coding: Coding, chunks: Uint8Array[]): Promise<Uint8Array[]> {
  const packed: Uint8Array[] = [];
  await pass(chunks, codings[coding].pack({ level: constants.Z_BEST_SPEED, chunkSize: PIECE_BYTES }), (piece) => {
    const view = new Uint8Array(call.allocate(piece.length, 'answer').bytes);
    view.set(piece);
    packed.push(view);
  });
  return packed;
}

/** A first pass only counts, so a body that `checkLength` refuses takes no memory, and no lease has to grow. */
export async function decompress(
  call: Call,
  coding: Coding,
  packed: Uint8Array,
  checkLength: (length: number) => void,
): Promise<Uint8Array> {
  const unpack = (take: (piece: Buffer) => void) =>
    pass([packed], codings[coding].unpack({ chunkSize: PIECE_BYTES }), take).catch((error: unknown) => {
      if (error instanceof Problem) throw error;
      const cause = `The body is not valid ${coding} (${messageOf(error)})`;
      throw new Problem('bad_request', `${cause}. Compress all of it, or send no Content-Encoding.`);
    });
  let length = 0;
  await unpack((piece) => checkLength((length += piece.length)));
  const bytes = new Uint8Array(call.allocate(length, 'request').bytes);
  let end = 0;
  await unpack((piece) => bytes.set(piece, (end += piece.length) - piece.length));
  return bytes;
}
