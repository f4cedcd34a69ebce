export interface FrameSpec {
  /** FIN, the reserved bits and the opcode. */
  first: number;
  payload: Uint8Array;
  /** Four bytes; none for an unmasked frame. */
  key?: Uint8Array;
}

/** A client's WebSocket frame, valid or not. */
export function clientFrame({ first, payload, key }: FrameSpec): Buffer {
  const { length } = payload;
  const extended = Buffer.alloc(length < 126 ? 0 : length < 2 ** 16 ? 2 : 8);
  if (extended.length === 2) extended.writeUInt16BE(length);
  if (extended.length === 8) extended.writeBigUInt64BE(BigInt(length));
  const form = extended.length === 0 ? length : extended.length === 2 ? 126 : 127;
  const body = key ? [key, payload.map((byte, at) => byte ^ (key[at % 4] ?? 0))] : [payload];
  return Buffer.concat([Buffer.from([first, form | (key ? 0x80 : 0)]), extended, ...body]);
}

export const UPGRADE_HEADERS = {
  connection: 'upgrade',
  upgrade: 'websocket',
  'sec-websocket-version': '13',
  'sec-websocket-key': 'dGhlIHNhbXBsZSBub25jZQ==',
};
