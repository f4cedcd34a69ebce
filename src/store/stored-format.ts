import { createHash } from 'node:crypto';
import { messageOf } from '../errors.js';
import { parseJson } from '../json.js';
import { isRecord } from '../records.js';
import type { Stored } from './spec-store.js';

const FORMAT = 1;
/** Indenting multiplies the size of a large constant, and a ConfigMap holds 1 MiB. */
const MAX_INDENTED = 16 * 1024;

type Decoded = { spec: Record<string, unknown> } | { spec?: undefined; fault: string; isDamaged: boolean };

const sha256 = (data: Uint8Array | string) => createHash('sha256').update(data).digest();

export function encode(spec: object): Uint8Array {
  const document = { format: FORMAT, spec };
  const compact = JSON.stringify(document);
  return Buffer.from(`${compact.length > MAX_INDENTED ? compact : JSON.stringify(document, null, 2)}\n`);
}

/** Damaged is what no version could read. */
export function decode({ bytes }: Stored): Decoded {
  const damaged = (cause: string) => ({ fault: `The stored spec is damaged. ${cause}`, isDamaged: true });
  let document: unknown;
  try {
    document = bytes.length === 0 ? null : parseJson(bytes);
  } catch (error) {
    return damaged(messageOf(error));
  }
  const { format, spec } = isRecord(document) ? document : {};
  if (typeof format === 'number' && format > FORMAT) {
    const fault = `The stored spec has format ${format}, and this version reads format ${FORMAT}. Upgrade the server.`;
    return { fault, isDamaged: false };
  }
  return format === FORMAT && isRecord(spec) ? { spec } : damaged(`It must be {"format": ${FORMAT}, "spec": {…}}.`);
}

/** Of the content alone, so every replica gives the same one, also after a restart. */
export function etagOf({ bytes }: Stored): string {
  return `"${sha256(bytes).toString('hex', 0, 16)}"`;
}

/** The stored seed. A spec that Helm or a person stored may have none, and gets one that all replicas agree on. */
export function seedOf(name: string, stored: Stored): number {
  const seed = decode(stored).spec?.seed;
  return typeof seed === 'number' && Number.isSafeInteger(seed) && seed >= 0 ? seed : sha256(name).readUInt32BE() >>> 1;
}
