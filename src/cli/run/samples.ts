import { type Dirent, opendirSync, statSync } from 'node:fs';
import { dirname, extname, join, relative, resolve, sep } from 'node:path';
import type { Pipeline } from '#client';
import { yieldIfDue } from '../../base/promises.js';
import { listOf, quote } from '../../errors/wording.js';
import { hasExtension } from '../../readers/listing/patterns.js';
import { nameOfBytes, systemPath } from '../../readers/storage/names.js';
import { isLocalOutage } from '../../readers/storage/outages.js';
import { Failure, type Fault, faultOf, unreadable, usageError } from '../failure.js';
import { outageAt } from './files.js';
import { RECORDS } from './stores/store.js';

interface Found {
  /** Nothing else is kept of a file, since there may be millions. */
  paths: string[];
  /** The path below the folder that holds all that were named. */
  nameOf: (path: string) => string;
  /** That folder. */
  root: string;
  /** The names of the named folders and of those directly in them, whether or not they hold a sample. */
  folders: string[];
  /** Files in folders that are of another kind. Hidden ones do not count. */
  ignored: string[];
  faults: Fault[];
}

/** Also formats that no decoder takes, so that such a file is named as a failure rather than passed over. */
const MEDIA = {
  image: 'jpg jpeg jpe jfif png apng webp tif tiff bmp gif heic heif avif jxl jp2 j2k pnm ppm pgm pbm hif pfm tga',
  video:
    'mp4 m4v mov mkv webm avi ts mts m2ts mpg mpeg 3gp wmv flv ogv 3g2 mxf asf vob m2v dv ivf y4m gif h264 264 h265 265 hevc',
  audio: 'wav flac ogg oga opus mp3 m4a aac aif aiff au caf wma m4b mp2 ac3 amr sph w64 wv weba mka',
};
export const HIDDEN = /^(\..*|__MACOSX|@eaDir|lost\+found|\$RECYCLE\.BIN|Thumbs\.db|desktop\.ini)$/is;
const ANY_DATA = ['npy', ...Object.values(MEDIA)].flatMap((list) => list.split(' '));

const extensionOf = (path: string) => extname(path).slice(1).toLowerCase();

const isUrl = (path: string) => /^[a-z][a-z\d+.-]*:\/\//i.test(path);

export const isData = (path: string) => ANY_DATA.includes(extensionOf(path));

/** What a folder's files must end in: that of the decoder which reads the input, or else arrays and any media. */
function extensionsFor({ nodes }: Pipeline, input: string): string[] {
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

/** A folder's names in order, and those among them that are no plain files. */
async function entriesOf(folder: string): Promise<{ names: string[]; others: Set<string> }> {
  const [names, others]: [string[], Set<string>] = [[], new Set()];
  const open = opendirSync(Buffer.from(systemPath(folder)), { encoding: 'buffer' as BufferEncoding, bufferSize: 256 });
  try {
    for (let entry: Dirent | null; (entry = open.readSync()); await yieldIfDue()) {
      const name = nameOfBytes(entry.name as unknown as Buffer);
      if (HIDDEN.test(name) || name === RECORDS) continue;
      names.push(name);
      if (!entry.isFile()) others.add(name);
    }
  } finally {
    open.closeSync();
  }
  return { names: names.sort(), others };
}

/** Files that are named are taken whatever they are. Folders are searched through links, but not into `output`. */
async function findFiles(named: string[], extensions: string[], output: string, signal: AbortSignal): Promise<Found> {
  const [paths, ignored, faults, roots]: [string[], string[], Fault[], string[]] = [[], [], [], []];
  const folders: string[] = [];
  const isWanted = (path: string) => extensions.includes(extensionOf(path));

  async function visit(path: string, parents: string[]): Promise<void> {
    signal.throwIfAborted();
    const [isNamed, whole] = [parents.length === 0, resolve(path)];
    // A missing path counts too, or the other files' names would change once it is there.
    if (isNamed) roots.push(dirname(whole));
    let isFolder = false;
    try {
      const status = statSync(systemPath(path));
      isFolder = status.isDirectory();
      if (!isFolder) return void (isNamed || (isWanted(path) && status.isFile()) ? paths : ignored).push(path);
      if (isNamed) roots.splice(-1, 1, whole);
      const identity = `${status.dev}:${status.ino}`;
      if (parents.includes(identity) || (!isNamed && whole === resolve(output))) return;
      // A run makes the folders on the way to its output, and the next one must find the same classes.
      if (parents.length < 2 && !`${resolve(output)}${sep}`.startsWith(whole + sep)) folders.push(path);
      const [{ names, others }, prefix] = [await entriesOf(path), join(path, '_').slice(0, -1)];
      for (const name of names) {
        if (others.has(name)) await visit(prefix + name, [...parents, identity]);
        else (isWanted(name) ? paths : ignored).push(prefix + name);
      }
    } catch (error) {
      if (error instanceof Failure) throw error;
      if (isLocalOutage(error)) throw outageAt(path, error);
      // A link that leads nowhere may stand for a whole folder of samples.
      const mayBeFolder = isFolder || parents.length < 2 || !hasExtension(path);
      if (mayBeFolder || isWanted(path)) faults.push(faultOf(unreadable(path, error)));
      else ignored.push(path);
    }
  }

  for (const path of named) await visit(path, []);
  const root = commonFolder(roots);
  const distinct = named.length > 1 ? [...new Map(paths.map((path) => [resolve(path), path])).values()] : paths;
  const start = root === sep ? 1 : root.length + 1;
  const nameOf = (path: string) => resolve(path).slice(start);
  return { paths: distinct, nameOf, root, folders: folders.map(nameOf), ignored, faults };
}

export interface Sample {
  /** The file that stands for it in messages. */
  key: string;
  /** What its results are named after. */
  name: string;
  /** One for each input of the pipeline. */
  paths: string[];
}

export interface Listing extends Pick<Found, 'root' | 'folders' | 'ignored' | 'faults'> {
  count: number;
  names: () => Iterable<string>;
  samplesIn: (start: number, end: number) => Sample[];
}

/** The paths of each input, in the pipeline's order. Those that came without a name go to the first that has none. */
function pathsByInput({ inputs }: Pipeline, paths: string[], named: [string, string][]): [string, string[]][] {
  const names = inputs.map(({ name }) => name);
  const stray = named.find(([name]) => !names.includes(name));
  if (stray) throw usageError(`The pipeline has no input ${quote(stray[0])}. It has ${listOf(names)}.`);
  const unnamed = names.find((name) => !named.some(([given]) => given === name));
  if (unnamed === undefined && paths.length > 0) throw usageError(`No input is left for ${quote(paths[0])}.`);
  return names.map((name) => {
    const own = name === unnamed ? paths : named.filter(([given]) => given === name).map(([, path]) => path);
    const how = names.length > 1 ? `, as --input ${name}=PATH` : '';
    if (own.length === 0) throw usageError(`Name files or folders for the input ${quote(name)}${how}.`);
    return [name, own];
  });
}

const stemOf = (name: string) => name.slice(0, name.length - extname(name).length);

/** Finds the file that goes with one of another input: of the same name, or else the same but for its extension. */
function partnerFinder({ paths, nameOf }: Found): (name: string) => string | undefined {
  const byStem = new Map<string, string[]>();
  for (const path of paths) byStem.set(stemOf(nameOf(path)), [...(byStem.get(stemOf(nameOf(path))) ?? []), path]);
  return (name) => {
    const alike = byStem.get(stemOf(name)) ?? [];
    return alike.length === 1 ? alike[0] : alike.find((path) => nameOf(path) === name);
  };
}

type Input = Found & { name: string; isOneFile: boolean };

/** Each input's paths, in the order of the samples. */
function pair(inputs: Input[], lead: Input): { columns: string[][]; unpaired: Fault[] } {
  if (inputs.length === 1) return { columns: [lead.paths], unpaired: [] };
  const finders = inputs.map((input): ((path: string) => string | undefined) => {
    if (input === lead) return (path) => path;
    const find = input.isOneFile ? () => input.paths[0] : partnerFinder(input);
    return (path) => find(lead.nameOf(path));
  });
  const [columns, unpaired, used]: [string[][], Fault[], Set<string | undefined>] = [
    inputs.map(() => []),
    [],
    new Set(),
  ];
  const lack = (file: string, input?: Input) =>
    unpaired.push({ code: 'unpaired', detail: `Input ${quote(input?.name)} has no one file of this name.`, file });
  for (const path of lead.paths) {
    const partners = finders.map((find) => find(path));
    for (const each of partners) used.add(each);
    if (partners.includes(undefined)) lack(path, inputs[partners.indexOf(undefined)]);
    else partners.forEach((partner, at) => columns[at]?.push(partner as string));
  }
  for (const path of inputs.flatMap(({ paths }) => paths)) if (!used.has(path)) lack(path, lead);
  return { columns, unpaired };
}

/** An input that is given one file has that in every sample. */
export async function findSamples(
  pipeline: Pipeline,
  paths: string[],
  options: { input?: [string, string][]; output: string },
  signal: AbortSignal,
): Promise<Listing> {
  const inputs: Input[] = [];
  for (const [name, own] of pathsByInput(pipeline, paths, options.input ?? [])) {
    const url = own.find(isUrl);
    if (url) throw usageError(`${quote(url)} is a URL. To read from a store, begin the pipeline with a reader.`);
    const extensions = extensionsFor(pipeline, name);
    const found = await findFiles(own, extensions, options.output, signal);
    if (found.paths.length + found.faults.length === 0) {
      const kinds = extensions.slice(0, 5).join(', ');
      const detail = `No file there ends in ${kinds} or the like. Files of any kind can be named one by one.`;
      throw new Failure('no_files', detail, { file: own.join(', ') });
    }
    const isOneFile = own.length === 1 && found.paths[0] === own[0];
    inputs.push({ ...found, name, isOneFile });
  }
  const lead = (inputs.find(({ isOneFile }) => !isOneFile) ?? inputs[0]) as Input;
  const { columns, unpaired } = pair(inputs, lead);
  const keys = columns[inputs.indexOf(lead)] ?? [];
  const samplesIn = (start: number, end: number) =>
    keys.slice(start, end).map((key, at) => ({
      key,
      name: lead.nameOf(key),
      paths: columns.map((column) => column[start + at] as string),
    }));
  const [ignored, faults] = [inputs.flatMap((input) => input.ignored), inputs.flatMap((input) => input.faults)];
  function* names() {
    for (const key of keys) yield lead.nameOf(key);
  }
  const { root, folders } = lead;
  return { count: keys.length, names, samplesIn, root, folders, ignored, faults: [...faults, ...unpaired] };
}
