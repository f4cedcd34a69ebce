import { open, readdir, readFile, rename, rm, rmdir } from 'node:fs/promises';
import { join } from 'node:path';
import type { History, Revision, Stored } from './spec-store.js';

const FILE = /^(\d+)-([\da-f]{32})(?:-(\d+))?\.json$/;

const isMissing = (error: unknown) => (error as NodeJS.ErrnoException).code === 'ENOENT';

/** Flushes a folder, or writes a new file and flushes that. */
export async function flush(path: string, content?: Uint8Array): Promise<void> {
  const file = await open(path, content === undefined ? 'r' : 'wx');
  try {
    if (content !== undefined) await file.writeFile(content);
    await file.sync();
  } finally {
    await file.close();
  }
}

/** Keeps each revision as `<name>/<created>-<revision>[-<replaced>].json`. The times are in the name, since a copy loses a file's. */
export class FolderHistory implements History {
  /** `write` makes a file and its folders, so that they survive a crash. `failed` throws what the caller should see. */
  constructor(
    private readonly folder: string,
    private readonly write: (path: string, bytes: Uint8Array) => Promise<void>,
    private readonly failed: (error: unknown) => never,
  ) {}

  async list(name: string): Promise<Revision[]> {
    const files = await readdir(join(this.folder, name)).catch((error: unknown) =>
      isMissing(error) ? [] : this.failed(error),
    );
    return files.flatMap((file) => {
      const [, created, revision, replaced] = FILE.exec(file) ?? [];
      return revision === undefined
        ? []
        : { revision, created: Number(created), replaced: Number(replaced) || undefined };
    });
  }

  async read(name: string, revision: string): Promise<Stored | undefined> {
    const entry = (await this.list(name)).find((each) => each.revision === revision);
    if (!entry) return undefined;
    return readFile(this.pathOf(name, entry)).then(
      (bytes) => ({ bytes }),
      (error: unknown) => (isMissing(error) ? this.readIfRenamed(name, entry) : this.failed(error)),
    );
  }

  add(name: string, entry: Revision, bytes: Uint8Array): Promise<void> {
    return this.write(this.pathOf(name, entry), bytes).catch(this.failed);
  }

  async redate(name: string, entry: Revision, next: Revision): Promise<void> {
    await rename(this.pathOf(name, entry), this.pathOf(name, next)).catch(this.failed);
    await flush(join(this.folder, name)).catch(this.failed);
  }

  async remove(name: string, entry: Revision): Promise<void> {
    await rm(this.pathOf(name, entry), { force: true }).catch(this.failed);
    // It goes only once it is empty.
    await rmdir(join(this.folder, name)).catch(() => undefined);
  }

  private async readIfRenamed(name: string, entry: Revision): Promise<Stored | undefined> {
    const now = (await this.list(name)).find(({ revision }) => revision === entry.revision);
    return now && this.pathOf(name, now) !== this.pathOf(name, entry) ? this.read(name, entry.revision) : undefined;
  }

  private pathOf(name: string, { revision, created, replaced }: Revision): string {
    return join(this.folder, name, `${created}-${revision}${replaced ? `-${replaced}` : ''}.json`);
  }
}
