import { randomUUID } from 'node:crypto';
import { mkdir, open, readdir, readFile, rename, rm, stat } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { z } from 'zod';
import { messageOf } from '../errors.js';
import { parseJson } from '../json.js';
import type { SpecStore, StoredSpec } from './spec-store.js';

const FORMAT = 1;
const fileSchema = z.object({ format: z.int(), spec: z.unknown() });
/** A younger temporary file may be another server's write in progress. */
const ABANDONED_AFTER_MS = 60_000;

/** Flushes a folder, or writes a new file and flushes that. */
async function flush(path: string, content?: string): Promise<void> {
  const file = await open(path, content === undefined ? 'r' : 'wx');
  try {
    if (content !== undefined) await file.writeFile(content);
    await file.sync();
  } finally {
    await file.close();
  }
}

/** Keeps each spec as `pipelines/<name>.json` under the state folder. */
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

  async list(): Promise<StoredSpec[]> {
    const stored: StoredSpec[] = [];
    for (const file of (await readdir(this.folder)).filter((entry) => entry.endsWith('.json')).sort()) {
      const name = basename(file, '.json');
      stored.push(await this.read(name).catch((error: unknown) => ({ name, error })));
    }
    return stored;
  }

  async save(name: string, spec: object): Promise<void> {
    const temporary = join(this.folder, `.${name}.${randomUUID()}.tmp`);
    try {
      await flush(temporary, `${JSON.stringify({ format: FORMAT, spec }, null, 2)}\n`);
      await rename(temporary, this.pathOf(name));
    } catch (error) {
      await rm(temporary, { force: true });
      throw error;
    }
    await flush(this.folder);
  }

  async remove(name: string): Promise<void> {
    await rm(this.pathOf(name), { force: true });
    await flush(this.folder);
  }

  private pathOf(name: string): string {
    return join(this.folder, `${name}.json`);
  }

  private async read(name: string): Promise<StoredSpec> {
    const file = fileSchema.safeParse(parseJson(await readFile(this.pathOf(name))));
    if (!file.success) throw new Error(`The file must hold {"format": ${FORMAT}, "spec": …}.`);
    if (file.data.format !== FORMAT) {
      throw new Error(`The file has format ${file.data.format}, and this version reads format ${FORMAT}.`);
    }
    return { name, spec: file.data.spec };
  }

  private async removeAbandoned(): Promise<void> {
    for (const file of (await readdir(this.folder)).filter((entry) => entry.endsWith('.tmp'))) {
      const path = join(this.folder, file);
      const status = await stat(path).catch(() => undefined);
      if (status && Date.now() - status.mtimeMs > ABANDONED_AFTER_MS) await rm(path, { force: true });
    }
  }
}
