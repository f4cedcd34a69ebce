import { createHash } from 'node:crypto';
import { isRecord } from '../base/records.js';
import { parseJson } from '../base/text.js';
import { messageOf } from '../errors/problem.js';

/** What a store holds under a name, as `encode` writes it. */
export interface Stored {
  bytes: Uint8Array;
  /** Of a current spec that was read. Times are in milliseconds since 1970. */
  writtenAt?: number;
  /** In a store that replicas share, when one last said that it uses the pipeline. */
  usedAt?: number;
}

export interface Revision {
  revision: string;
  /** When it was last stored. */
  created: number;
  /** When another last took its place as the current one. */
  replaced?: number | undefined;
}

/** The specs that a name has had or may get, each as the bytes that would be its current spec. They never change. */
export interface History {
  /** In any order. */
  list(name: string): Promise<Revision[]>;
  read(name: string, revision: string): Promise<Stored | undefined>;
  /** Once this resolves, the revision survives a crash. */
  add(name: string, entry: Revision, bytes: Uint8Array): Promise<void>;
  /** Gives an entry the times of `next`. The revision can be read throughout. */
  redate(name: string, entry: Revision, next: Revision): Promise<void>;
  remove(name: string, entry: Revision): Promise<void>;
}

export interface Log {
  warn(fields: object, message: string): void;
}

export interface StoreWatcher {
  /** News that may be late or repeated. */
  changed(name: string, stored: Stored | undefined): void;
  /** The names that the watcher takes to be stored. It is told of those that are not. */
  names(): string[];
}

/**
 * Where specs outlive the process. Names are DNS labels, and one server's writes of one name never overlap.
 * `over` is what `read` gave. If another server has changed that since, a write does nothing and gives false.
 */
export interface SpecStore<S extends Stored = Stored> {
  readonly history: History;
  /** Each entry, or why it could not be read. */
  list(): Promise<Map<string, S | Error>>;
  /** Never from a cache. */
  read(name: string): Promise<S | undefined>;
  /** Once this resolves the spec survives a crash; a crash before that leaves the old one whole. */
  save(name: string, bytes: Uint8Array, over: S | undefined): Promise<boolean>;
  remove(name: string, over: S): Promise<boolean>;
  /** For a store that replicas share: sets `usedAt` to now, as `save` does too. */
  markUsed?(name: string, over: S): Promise<boolean>;
  /** For a store that replicas share. It goes on through outages, until `signal` ends it. */
  watch?(watcher: StoreWatcher, signal: AbortSignal): void;
  /** Lets another server have it. */
  close?(): void;
}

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
export const revisionOf = ({ bytes }: Stored): string => sha256(bytes).toString('hex', 0, 16);

export const etagOf = (stored: Stored): string => `"${revisionOf(stored)}"`;

/** The stored seed. A spec that Helm or a person stored may have none, and gets one that all replicas agree on. */
export function seedOf(name: string, stored: Stored): number {
  const seed = decode(stored).spec?.seed;
  return typeof seed === 'number' && Number.isSafeInteger(seed) && seed >= 0 ? seed : sha256(name).readUInt32BE() >>> 1;
}
