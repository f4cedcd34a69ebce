import { realpathSync } from 'node:fs';
import { posix } from 'node:path';
import { DataError, fileError, quoteName } from '../errors.js';
import { nameOfBytes, systemPath } from './names.js';

const URL_PARTS = /^([a-z][a-z\d+.-]*:\/\/[^/]*)(.*)$/is;
/** What a URL parser or a server may read as a step up, or as the end of the path. */
const UNSAFE_IN_URL = /(^|[/\\]|%2f|%5c)(\.|%2e){2}($|[/\\;?#]|%2f|%5c)|[\p{Cc}\\]/iu;
const TIDY_LOCAL = /^(?:\/[^/.][^/]*)+$/;
const LEADING_STEP = /^(\.\.?)(?:\/+|$)/;

/** A root that holds every URL. No setting can name it: it is for a server that only its user's scripts can call. */
export const ANY_URL = '*';

export const isUrl = (path: string) => !path.startsWith('/') && path.includes(':') && URL_PARTS.test(path);

export const isS3Url = (path: string) => /^s3:\/\//i.test(path);

/** Without a slash at the end, and without "." or ".." except in an S3 key, where they are names like any other. */
function normalize(path: string): string {
  if (TIDY_LOCAL.test(path)) return path;
  const [, origin = '', rest = path] = URL_PARTS.exec(path) ?? [];
  if (isS3Url(path)) return origin.toLowerCase() + rest.replace(/\/$/, '');
  const tidy = posix.resolve('/', rest);
  return origin.toLowerCase() + (origin !== '' && tidy === '/' ? '' : tidy);
}

const liesUnder = (path: string, root: string) =>
  path.startsWith(root) && (path.length === root.length || root === '/' || path[root.length] === '/');

/** `name` within `folder`, unless it is absolute or a URL. A "./" or "../" at its start is a step from `folder`. */
export function within(folder: string, name: string): string {
  if (folder === '' || name.startsWith('/') || isUrl(name)) return name;
  const base = folder.endsWith('/') ? folder.slice(0, -1) : folder;
  if (!name.startsWith('.')) return `${base}/${name}`;
  const [step, dots] = LEADING_STEP.exec(name) ?? [];
  if (step === undefined) return `${base}/${name}`;
  const rest = name.slice(step.length);
  if (dots === '.') return rest === '' ? folder : within(folder, rest);
  const [origin = ''] = /^[^/]*:\/\/[^/]*/.exec(base) ?? [];
  const last = base.slice(base.lastIndexOf('/') + 1);
  if (base === origin || /^\.{0,2}$/.test(last)) return `${base}/${name}`;
  return within(base.slice(0, -last.length) || '.', rest || '.');
}

function realPathOf(folder: string): string {
  try {
    return nameOfBytes(realpathSync.native(folder, 'buffer'));
  } catch {
    // A volume may be mounted later.
    return folder;
  }
}

/** HEADRACE_DATA_ROOTS. This checks names; links are checked as a file or folder is opened. */
export class Roots {
  /** The local roots, with links followed. */
  readonly real: string[];
  /** The same, as the addon takes them. */
  readonly system: (string | Buffer)[];
  private readonly given: string[];
  private readonly allowed: string[];
  private readonly holdsAnyUrl: boolean;

  constructor(roots: readonly string[]) {
    this.holdsAnyUrl = roots.includes(ANY_URL);
    this.given = roots.filter((root) => root !== ANY_URL).map((root) => normalize(root.replace(/(?<=.)\/+$/, '')));
    this.real = this.given.filter((root) => !isUrl(root)).map(realPathOf);
    this.system = this.real.map(systemPath);
    this.allowed = [...this.given, ...this.real].sort((a, b) => b.length - a.length);
  }

  /** What relative names are relative to. */
  get first(): string | undefined {
    return this.given[0];
  }

  /** The local roots, both as given and with links followed. */
  get local(): string[] {
    return this.allowed.filter((root) => !isUrl(root));
  }

  /** An absolute path or a URL. */
  resolve(name: string): string {
    const { first } = this;
    if (first === undefined) {
      const remedy = 'Start the server with the folders or URL prefixes that readers may read';
      const cause = `HEADRACE_DATA_ROOTS is not set, so ${quoteName(name)} is out of reach`;
      throw new DataError('outside_data_roots', `${cause}. ${remedy}.`);
    }
    if (name.includes('\0')) throw fileError('file_not_found', name, 'is not a possible name');
    const path = normalize(within(first, name));
    if (this.rootOf(path) === undefined) throw fileError('outside_data_roots', name, 'is outside HEADRACE_DATA_ROOTS');
    if (!isUrl(path) || !UNSAFE_IN_URL.test(path)) return path;
    const what = 'has "..", a backslash or a control character, which a server may take outside HEADRACE_DATA_ROOTS';
    throw fileError('outside_data_roots', name, what);
  }

  /** As `resolve`, for a name that is to be read. */
  resolveFile(name: string): string {
    const path = this.resolve(name);
    if (!name.endsWith('/') || !isS3Url(path)) return path;
    throw fileError('file_not_found', name, 'ends in a slash, so it names a folder');
  }

  /** The innermost root that holds a resolved path. */
  rootOf(path: string): string | undefined {
    const root = this.allowed.find((each) => liesUnder(path, each));
    return root ?? (this.holdsAnyUrl ? /^(?:s3|https?|rtsps?):\/\/[^/@]+(?=\/|$)/.exec(path)?.[0] : undefined);
  }

  holdsReal(realPath: string): boolean {
    return this.real.some((root) => liesUnder(realPath, root));
  }
}
