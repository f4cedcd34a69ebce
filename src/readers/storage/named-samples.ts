// The files that a call names by path or URL in place of sending them.
import { fileURLToPath } from 'node:url';
import type { Addon, Share } from '../../addon/types.js';
import { allOrUndo } from '../../base/promises.js';
import type { Call } from '../../engine/call.js';
import { Problem } from '../../errors/problem.js';
import { formatBytes } from '../../errors/wording.js';
import type { Settings } from '../../settings.js';
import { DataError, type DataErrorCode, fileError } from '../errors.js';
import { systemPath } from './names.js';
import { remoteStoreFor } from './remote.js';
import { isUrl, Roots } from './roots.js';

const FILES_AT_ONCE = 16;
/** What a local read holds outside the call's share, and copies in one turn of the event loop. */
const PIECE_BYTES = 2 ** 20;
/** The caller is waiting, and can try again. */
const TRIES = 2;

/** Finding the roots' real paths blocks, so it is done once. */
const knownRoots = new WeakMap<Settings, Roots>();

export type Fetched = Uint8Array | { code: string; detail: string };

function pathOf(name: string): string {
  try {
    return /^file:/i.test(name) ? fileURLToPath(name) : name;
  } catch {
    throw fileError('file_not_found', name, "is not the URL of a file on the server's host");
  }
}

/** Reads files under the data roots into a call's leases. Together they may be as large as a body. */
export class NamedSamples {
  private readonly roots: Roots;
  private bytes = 0;

  constructor(
    private readonly addon: Addon,
    private readonly settings: Settings,
    private readonly call: Call,
    private readonly share?: Share,
  ) {
    this.roots = knownRoots.get(settings) ?? new Roots(settings.dataRoots);
    knownRoots.set(settings, this.roots);
  }

  /** In order. A file that cannot be had gives the reason. */
  async fetch(names: readonly string[]): Promise<Fetched[]> {
    const fetched: Fetched[] = [];
    const waiting = [...names.entries()].reverse();
    const work = async () => {
      try {
        for (let next; (next = waiting.pop());) fetched[next[0]] = await this.fetchOne(next[1]);
      } finally {
        waiting.length = 0;
      }
    };
    // Every read must have ended before the call's leases go back.
    await allOrUndo(Array.from({ length: FILES_AT_ONCE }, work));
    return fetched;
  }

  private async fetchOne(name: string): Promise<Fetched> {
    try {
      const path = this.roots.resolveFile(pathOf(name));
      return await (isUrl(path) ? this.readRemote(path) : this.readLocal(name, path));
    } catch (error) {
      this.call.signal.throwIfAborted();
      const isOfFile = error instanceof DataError || (error instanceof Problem && error.code === 'storage_failed');
      if (isOfFile) return { code: error.code, detail: error.message };
      throw error;
    }
  }

  private async roomFor(name: string, size: number): Promise<Uint8Array> {
    const { maxFrameBytes } = this.settings;
    if (this.bytes + size > maxFrameBytes) {
      const limit = `the call's files over the limit of ${formatBytes(maxFrameBytes)} (HEADRACE_MAX_FRAME_BYTES)`;
      throw fileError('too_large', name, `has ${formatBytes(size)}, which takes ${limit}`);
    }
    this.bytes += size;
    return new Uint8Array((await this.call.allocate(size, 'request', this.share)).bytes);
  }

  private async readRemote(path: string): Promise<Uint8Array> {
    const { call, settings } = this;
    const store = await remoteStoreFor(path, { ...settings, storageTries: Math.min(TRIES, settings.storageTries) });
    let file: Uint8Array = new Uint8Array();
    const allocate = async (size: number) => (file = await this.roomFor(path, size));
    const whole = { path, offset: 0, length: Number.MAX_SAFE_INTEGER };
    await store.read(whole, allocate, { pipeline: call.version.handle, signal: call.signal });
    return file;
  }

  private async readLocal(name: string, path: string): Promise<Uint8Array> {
    const { addon, call } = this;
    const request = {
      paths: systemPath(path),
      length: PIECE_BYTES,
      roots: this.roots.system,
      direct: false,
      maxLength: PIECE_BYTES,
      mayPin: false,
      purpose: 'request',
    };
    let file: { bytes: Uint8Array; version: string } | undefined;
    for (let offset = 0; !file || offset < file.bytes.length; offset += PIECE_BYTES) {
      call.signal.throwIfAborted();
      const read = await addon.readRanges(call.version.handle, call.caller, { ...request, offset });
      try {
        const range = read.ranges[0] as (typeof read.ranges)[number];
        if ('code' in range) throw fileError(range.code as DataErrorCode, name, range.detail);
        file ??= { bytes: await this.roomFor(name, range.fileSize), version: range.version };
        if (range.version !== file.version || range.length !== Math.min(PIECE_BYTES, file.bytes.length - offset)) {
          throw fileError('file_changed', name, 'changed while it was being read');
        }
        file.bytes.set(new Uint8Array(read.lease.bytes, range.start, range.length), offset);
      } finally {
        addon.releaseLease(read.lease);
      }
    }
    return file.bytes;
  }
}
