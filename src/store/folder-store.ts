import { spawnSync, type StdioOptions } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { closeSync, ftruncateSync, openSync, readFileSync, writeSync } from 'node:fs';
import { mkdir, readdir, readFile, rename, rm, stat } from 'node:fs/promises';
import { hostname } from 'node:os';
import { basename, dirname, join } from 'node:path';
import { messageOf, Problem } from '../errors/problem.js';
import { flush, FolderHistory } from './folder-history.js';
import { decode, type Log, type SpecStore, type Stored } from './spec-store.js';

const SET_ASIDE = /^(.+)\.json\.damaged-[\w-]+$/;
/** A server that was just killed holds its lock until the kernel has taken its memory back. */
const LOCK_WAIT_SECONDS = 2;
const LOCK_IS_TAKEN = 1;

/**
 * Gives the descriptor that holds the folder's lock. The kernel ends the lock with the process, whatever its PID
 * namespace. Node has no flock(2), so flock(1) takes the lock on this process's descriptor.
 */
function lock(stateDir: string, log: Log): number | undefined {
  const path = join(stateDir, 'server.lock');
  let descriptor: number | undefined;
  try {
    descriptor = openSync(path, 'a');
    const stdio = ['ignore', 'ignore', 'pipe', descriptor] satisfies StdioOptions;
    const { status, error, stderr } = spawnSync('flock', ['--wait', String(LOCK_WAIT_SECONDS), '3'], { stdio });
    if (status !== LOCK_IS_TAKEN) {
      if (status !== 0) throw error ?? new Error(stderr.toString().trim());
      ftruncateSync(descriptor);
      writeSync(descriptor, `process ${process.pid} on ${hostname()}`);
      return descriptor;
    }
  } catch (error) {
    // A folder that is read-only or full still serves its pipelines, and some network file systems have no locks.
    log.warn({ reason: messageOf(error) }, 'The state folder may not be locked. Start no second server on it');
    return descriptor;
  }
  closeSync(descriptor);
  const holder = readFileSync(path, 'utf8');
  throw new Error(
    `The state folder ${stateDir} is in use by another server${holder && ` (${holder})`}. ` +
      'Stop that one, or give this one a folder of its own with HEADRACE_STATE_DIR.',
  );
}

function failed(error: unknown): never {
  const detail = `The change could not be stored (${messageOf(error)}). Check the state folder's space and rights.`;
  throw new Problem('store_failed', detail, {}, { cause: error });
}

const keptAs = (file: string, fault: string) =>
  new Error(`${fault} It is kept as pipelines/${file} in the state folder. Store the pipeline again, or remove that.`);

/** Keeps each spec as `pipelines/<name>.json` under the state folder, for one server. */
export class FolderStore implements SpecStore {
  readonly history: FolderHistory;

  private constructor(
    private readonly folder: string,
    private heldLock: number | undefined,
  ) {
    this.history = new FolderHistory(join(dirname(folder), 'revisions'), this.writeNew.bind(this), failed);
  }

  /** `isNew` says that no server has used this state folder before. */
  static async open(stateDir: string, log: Log): Promise<{ store: FolderStore; isNew: boolean }> {
    const folder = join(stateDir, 'pipelines');
    const unusable = (cause: unknown): never => {
      const remedy = 'Set HEADRACE_STATE_DIR to a writable folder.';
      throw new Error(`Cannot use the state folder ${stateDir} (${messageOf(cause)}). ${remedy}`, { cause });
    };
    await mkdir(stateDir, { recursive: true }).catch(unusable);
    const store = new FolderStore(folder, lock(stateDir, log));
    try {
      const isNew = (await mkdir(folder, { recursive: true })) !== undefined;
      if (isNew) await flush(stateDir);
      for (const file of await readdir(folder)) if (file.endsWith('.tmp')) await rm(join(folder, file));
      return { store, isNew };
    } catch (error) {
      store.close();
      return unusable(error);
    }
  }

  close(): void {
    if (this.heldLock !== undefined) closeSync(this.heldLock);
    this.heldLock = undefined;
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
    return Promise.all([readFile(this.pathOf(name)), stat(this.pathOf(name))]).then(
      ([bytes, { mtimeMs }]) => ({ bytes, writtenAt: mtimeMs }),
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

  /** Its draft lies among the specs, where the next start removes what a crash has left. */
  private async writeNew(path: string, bytes: Uint8Array): Promise<void> {
    const [temporary, folder] = [join(this.folder, `.${randomUUID()}.tmp`), dirname(path)];
    try {
      await flush(temporary, bytes);
      const isNew = (await mkdir(folder, { recursive: true })) !== undefined;
      await rename(temporary, path);
      await Promise.all([folder, ...(isNew ? [dirname(folder), dirname(this.folder)] : [])].map((each) => flush(each)));
    } catch (error) {
      await rm(temporary, { force: true }).catch(() => undefined);
      throw error;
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
}
