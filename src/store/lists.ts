import { createHash } from 'node:crypto';
import { open, readdir, rename, rm, stat, utimes } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { draftFor } from '../base/files.js';
import { messageOf, Problem } from '../errors/problem.js';
import { formatBytes } from '../errors/wording.js';

export const MAX_TOTAL_BYTES = 4 * 2 ** 30;
/** A list arrives before the spec that names it. */
const KEPT_UNNAMED_MS = 3_600_000;

export const listsFolder = (stateDir: string) => join(stateDir, 'lists');

/** The hash of the uploaded list that a reader's names stand for, if they do. */
export function uploadNamedBy(names: unknown): string | undefined {
  const only: unknown = Array.isArray(names) && names.length === 1 ? names[0] : names;
  return typeof only === 'string' ? /^list:([\da-f]{64})$/.exec(only)?.[1] : undefined;
}

type Write = (chunk: Buffer) => Promise<void>;

/** Lists of files that are too long for a spec. Each is kept in the state folder under its SHA-256. */
export class UploadedLists {
  private readonly folder: string;
  private arrivingBytes = 0;

  /** `named` gives the hashes that pipelines and their revisions use. */
  constructor(
    stateDir: string,
    private readonly named: () => Promise<Set<string | undefined>>,
  ) {
    this.folder = listsFolder(stateDir);
  }

  /** Its size. Asking for it keeps it for another hour. */
  async find(hash: string): Promise<number | undefined> {
    const [path, now] = [join(this.folder, hash), new Date()];
    await utimes(path, now, now).catch(() => undefined);
    return (await stat(path).catch(() => undefined))?.size;
  }

  /** `receive` writes at most `mostBytes`. Gives the size. */
  async add(hash: string, mostBytes: number, receive: (write: Write) => Promise<void>): Promise<number> {
    this.arrivingBytes += mostBytes;
    let draft: string | undefined;
    try {
      draft = await draftFor(join(this.folder, hash));
      if ((await this.sweep()) + this.arrivingBytes > MAX_TOTAL_BYTES) {
        const remedy = 'Delete pipelines that name them, or use a file_list.';
        throw new Problem('too_large', `The uploaded lists would take over ${formatBytes(MAX_TOTAL_BYTES)}. ${remedy}`);
      }
      const [file, digest] = [await open(draft, 'wx'), createHash('sha256')];
      await receive((chunk) => (digest.update(chunk), file.appendFile(chunk)))
        .then(() => file.sync())
        .finally(() => file.close());
      const found = digest.digest('hex');
      if (found !== hash) throw new Problem('invalid_parameter', `The body's SHA-256 is ${found}. Put it under that.`);
      const { size } = await stat(draft);
      await rename(draft, join(this.folder, hash));
      return size;
    } catch (error) {
      if (draft !== undefined) await rm(draft, { force: true });
      if (error instanceof Problem) throw error;
      throw new Problem(
        'store_failed',
        `The list could not be written (${messageOf(error)}). Check HEADRACE_STATE_DIR.`,
      );
    } finally {
      this.arrivingBytes -= mostBytes;
    }
  }

  /** Removes the lists that nobody needs, and gives the bytes of the rest. */
  private async sweep(): Promise<number> {
    const named = await this.named();
    let bytes = 0;
    for (const path of (await readdir(this.folder)).map((name) => join(this.folder, name))) {
      const { size = 0, mtimeMs = 0 } = (await stat(path).catch(() => undefined)) ?? {};
      if (named.has(basename(path)) || Date.now() - mtimeMs < KEPT_UNNAMED_MS) bytes += size;
      else await rm(path, { force: true });
    }
    return bytes;
  }
}
