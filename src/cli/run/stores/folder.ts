import { randomBytes } from 'node:crypto';
import { link, mkdir, open, readdir, readFile, rename, rm, stat } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { unreadable } from '../../failure.js';
import { OpenFile, writingTo } from '../formats/packer.js';
import { type Draft, RECORDS, type Store } from './store.js';

const codeOf = (error: unknown) => (error as NodeJS.ErrnoException).code;

export class Folder implements Store {
  readonly scratch: string;

  constructor(private readonly root: string) {
    this.scratch = join(root, RECORDS, 'drafts');
  }

  pathOf(name: string): string {
    return join(this.root, name);
  }

  async list(folder: string): Promise<Map<string, number>> {
    const sizes = new Map<string, number>();
    for (const name of (await this.ifThere(folder, (path) => readdir(path))) ?? []) {
      const size = await this.sizeOf(join(folder, name));
      if (size !== undefined) sizes.set(name, size);
    }
    return sizes;
  }

  async sizeOf(name: string): Promise<number | undefined> {
    return (await this.ifThere(name, (path) => stat(path)))?.size;
  }

  read(name: string): Promise<string | undefined> {
    return this.ifThere(name, (path) => readFile(path, 'utf8'));
  }

  write(name: string, text: string): Promise<void> {
    return this.put(name, text, rename);
  }

  create(name: string, text: string): Promise<void> {
    return this.put(name, text, (from, to) =>
      // A mounted bucket has no hard links.
      link(from, to).catch(async () => ((await this.sizeOf(name)) === undefined ? rename(from, to) : undefined)),
    );
  }

  remove(name: string): Promise<void> {
    return writingTo(this.pathOf(name), () => rm(this.pathOf(name), { force: true }));
  }

  draft(name: string, move = rename): Promise<Draft> {
    return writingTo(this.pathOf(name), async () => {
      await mkdir(this.scratch, { recursive: true });
      const path = join(this.scratch, `${basename(name)}.${randomBytes(8).toString('hex')}`);
      const handle = await open(path, 'wx+');
      const file = new OpenFile(handle.fd);
      const publish = async () => {
        await handle.sync();
        await move(path, this.pathOf(name)).catch(async (error: unknown) => {
          // Another worker has published the same, and swept this draft away.
          if (codeOf(error) !== 'ENOENT' || (await this.sizeOf(name)) === undefined) throw error;
        });
        await this.sweep(`${basename(name)}.`);
      };
      const discard = () => Promise.allSettled([handle.close(), rm(path)]).then(() => undefined);
      return { file, place: this.pathOf(name), publish: () => writingTo(this.pathOf(name), publish), discard };
    });
  }

  async sweep(start: string): Promise<void> {
    for (const name of await readdir(this.scratch).catch(() => []))
      if (name.startsWith(start)) await rm(join(this.scratch, name)).catch(() => undefined);
  }

  private async put(name: string, text: string, move: typeof rename): Promise<void> {
    const draft = await this.draft(name, move);
    try {
      await writingTo(this.pathOf(name), () => draft.file.write([Buffer.from(text)]));
      await draft.publish();
    } finally {
      await draft.discard();
    }
  }

  private ifThere<T>(name: string, look: (path: string) => Promise<T>): Promise<T | undefined> {
    return look(this.pathOf(name)).catch((error: unknown) => {
      // Writing below a file will say what is wrong.
      if (codeOf(error) === 'ENOENT' || codeOf(error) === 'ENOTDIR') return undefined;
      throw unreadable(this.pathOf(name), error);
    });
  }
}
