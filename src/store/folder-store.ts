import { randomUUID } from 'node:crypto';
import { mkdir, open, readdir, readFile, rename, rm, stat } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { messageOf, Problem } from '../errors.js';
import type { SpecStore, Stored } from './spec-store.js';
import { decode } from './stored-format.js';

const SET_ASIDE = /^(.+)\.json\.damaged-[\w-]+$/;
/** A younger temporary file may be another server's write in progress. */
const ABANDONED_AFTER_MS = 60_000;

/** Flushes a folder, or writes a new file and flushes that. */
async function flush(path: string, content?: Uint8Array): Promise<void> {
  const file = await open(path, content === undefined ? 'r' : 'wx');
  try {
    if (content !== undefined) await file.writeFile(content);
    await file.sync();
  } finally {
    await file.close();
  }
}

function failed(error: unknown): never {
  const detail = `The change could not be stored (${messageOf(error)}). Check the state folder's space and rights.`;
  throw new Problem('store_failed', detail, {}, { cause: error });
}

const keptAs = (file: string, fault: string) =>
  new Error(`${fault} It is kept as pipelines/${file} in the state folder. Store the pipeline again, or remove that.`);

/** Keeps each spec as `pipelines/<name>.json` under the state folder, for one server. */
export class FolderStore implements SpecStore {
  private constructor(private readonly folder: string) {}

  /** `isNew` says that no server has used this state folder before. */
  static async open(stateDir: string): Promise<{ store: FolderStore; isNew: boolean }> {
    const store = new FolderStore(join(stateDir, 'pipelines'));
    try {
      const isNew = (await mkdir(store.folder, { recursive: true })) !== undefined;
      if (isNew) await flush(stateDir);
      await store.removeAbandoned();
      return { store, isNew };
    } catch (error) {
      throw new Error(
        `Cannot use the state folder ${stateDir} (${messageOf(error)}). Set HEADRACE_STATE_DIR to a writable folder.`,
        { cause: error },
      );
    }
  }

  /** Sets damaged files aside. Those are listed at every start, until their name is used again or they are removed. */
  async list(): Promise<Map<string, Stored | Error>> {
    const entries = new Map<string, Stored | Error>();
    const files = (await readdir(this.folder)).sort();
    for (const file of files) {
      const name = SET_ASIDE.exec(file)?.[1];
      if (name !== undefined) entries.set(name, keptAs(file, 'The stored spec was damaged.'));
    }
    for (const file of files.filter((entry) => entry.endsWith('.json'))) {
      const name = basename(file, '.json');
      try {
        const stored = { bytes: await readFile(this.pathOf(name)) };
        entries.set(name, (await this.setAsideIfDamaged(name, stored)) ?? stored);
      } catch (error) {
        entries.set(name, error as Error);
      }
    }
    return entries;
  }

  read(name: string): Promise<Stored | undefined> {
    return readFile(this.pathOf(name)).then(
      (bytes) => ({ bytes }),
      (error: NodeJS.ErrnoException) => (error.code === 'ENOENT' ? undefined : failed(error)),
    );
  }

  async save(name: string, bytes: Uint8Array, over: Stored | undefined): Promise<boolean> {
    const temporary = join(this.folder, `.${name}.${randomUUID()}.tmp`);
    try {
      await flush(temporary, bytes);
      if (over) await this.setAsideIfDamaged(name, over);
      await rename(temporary, this.pathOf(name));
      await flush(this.folder);
      return true;
    } catch (error) {
      await rm(temporary, { force: true }).catch(() => undefined);
      return failed(error);
    }
  }

  async remove(name: string, over: Stored): Promise<boolean> {
    try {
      await this.setAsideIfDamaged(name, over);
      await rm(this.pathOf(name), { force: true });
      await flush(this.folder);
      return true;
    } catch (error) {
      return failed(error);
    }
  }

  private pathOf(name: string): string {
    return join(this.folder, `${name}.json`);
  }

  private async setAsideIfDamaged(name: string, stored: Stored): Promise<Error | undefined> {
    const decoded = decode(stored);
    if (decoded.spec || !decoded.isDamaged) return undefined;
    // In the same folder, since a full disk has no room for another.
    const file = `${name}.json.damaged-${Date.now()}-${randomUUID().slice(0, 8)}`;
    await rename(this.pathOf(name), join(this.folder, file));
    return keptAs(file, decoded.fault);
  }

  private async removeAbandoned(): Promise<void> {
    for (const file of (await readdir(this.folder)).filter((entry) => entry.endsWith('.tmp'))) {
      const path = join(this.folder, file);
      const status = await stat(path).catch(() => undefined);
      if (status && Date.now() - status.mtimeMs > ABANDONED_AFTER_MS) await rm(path, { force: true });
    }
  }
}
