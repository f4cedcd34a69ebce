import { readdir, stat } from 'node:fs/promises';
import { dirname, extname, join, relative, resolve, sep } from 'node:path';
import type { Pipeline } from '#client';
import { type Fault, faultOf, unreadable } from '../failure.js';

export interface File {
  path: string;
  /** Its path below the folder that holds all that were named. */
  name: string;
  bytes: number;
}

export interface Found {
  files: File[];
  /** Files in folders that are of another kind. Hidden ones do not count. */
  ignored: string[];
  faults: Fault[];
}

/** Also formats that no decoder takes, so that such a file is named as a failure rather than passed over. */
const MEDIA = {
  image: 'jpg jpeg jpe jfif png apng webp tif tiff bmp gif heic heif avif jxl jp2 pnm ppm pgm pbm',
  video: 'mp4 m4v mov mkv webm avi ts mts m2ts mpg mpeg 3gp wmv flv ogv',
  audio: 'wav flac ogg oga opus mp3 m4a aac aif aiff',
};
const HIDDEN = /^(\..*|__MACOSX|@eaDir|lost\+found|\$RECYCLE\.BIN|Thumbs\.db|desktop\.ini)$/is;
const ANY_DATA = ['npy', ...Object.values(MEDIA)].flatMap((list) => list.split(' '));

const extensionOf = (path: string) => extname(path).slice(1).toLowerCase();

export const isData = (path: string) => ANY_DATA.includes(extensionOf(path));

/** What a folder's files must end in: that of the decoder which reads the input, or else arrays and any media. */
export function extensionsFor({ nodes }: Pipeline, input: string): string[] {
  const ops = nodes.filter(({ inputs }) => inputs?.[0] === input || inputs?.[0] === `${input}:0`).map(({ op }) => op);
  const decoded = Object.entries(MEDIA).filter(([kind]) =>
    ops.some((op) => op.includes(kind) && !op.includes('resample')),
  );
  return decoded.length > 0 ? decoded.flatMap(([, list]) => list.split(' ')) : ANY_DATA;
}

function commonFolder(folders: string[]): string {
  return folders.reduce((common, folder) => {
    while (`${relative(common, folder)}${sep}`.startsWith(`..${sep}`)) common = dirname(common);
    return common;
  }, folders[0] ?? sep);
}

/** Files that are named are taken whatever they are. Folders are searched through links, but not into `output`. */
export async function findFiles(
  paths: string[],
  extensions: string[],
  output: string,
  signal: AbortSignal,
): Promise<Found> {
  const [ignored, faults, roots]: [string[], Fault[], string[]] = [[], [], []];
  const files = new Map<string, Omit<File, 'name'>>();
  const fail = (path: string) => (error: unknown) => void faults.push(faultOf(unreadable(path, error)));

  async function visit(path: string, parents: string[]): Promise<void> {
    signal.throwIfAborted();
    const [isNamed, whole] = [parents.length === 0, resolve(path)];
    const isWanted = isNamed || extensions.includes(extensionOf(path));
    const status = await stat(path).catch(isWanted || path.includes('\ufffd') ? fail(path) : () => undefined);
    // Also for one that is missing, or the others' names would change once it is there.
    if (isNamed) roots.push(status?.isDirectory() ? whole : dirname(whole));
    if (!status) return;
    if (status.isDirectory()) {
      const identity = `${status.dev}:${status.ino}`;
      if (parents.includes(identity) || (!isNamed && whole === resolve(output))) return;
      const names = (await readdir(path).catch(fail(path))) ?? [];
      for (const name of names.sort()) if (!HIDDEN.test(name)) await visit(join(path, name), [...parents, identity]);
    } else if (isNamed || (isWanted && status.isFile())) files.set(whole, { path, bytes: status.size });
    else ignored.push(path);
  }

  for (const path of paths) await visit(path, []);
  const root = commonFolder(roots);
  return { files: [...files].map(([whole, file]) => ({ ...file, name: relative(root, whole) })), ignored, faults };
}
