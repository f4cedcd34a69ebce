import { getSystemErrorMap } from 'node:util';
import { messageOf } from '../errors/problem.js';

export const EXIT = { ok: 0, failed: 1, usage: 2, partial: 3, unreachable: 4, unhealthy: 5 };

/** An error as `--json` shows it. One from the server also has the other fields of its problem. */
export interface Fault {
  code: string;
  detail: string;
  file?: string;
  line?: number;
  column?: number;
  pointer?: string;
}

export class Failure extends Error {
  constructor(
    readonly code: string,
    readonly detail: string,
    fields: Partial<Fault> = {},
  ) {
    super(detail);
    Object.assign(this, fields, { code, detail });
  }
}

export const usageError = (detail: string) => new Failure('usage', detail);

/** The system's words for an error, without the call and the path that Node adds. */
export function reasonOf(error: unknown): string {
  return getSystemErrorMap().get((error as NodeJS.ErrnoException).errno ?? 0)?.[1] ?? messageOf(error);
}

export function unreadable(file: string, error: unknown): Failure {
  // Node has replaced those bytes of the command line, and so asks for a file that is not there.
  const reason = file.includes('\ufffd') ? 'its name is not UTF-8; name its folder, or rename it' : reasonOf(error);
  return new Failure('unreadable_file', `It cannot be read: ${reason}.`, { file });
}

export function unwritable(file: string, error: unknown): Failure {
  const { code } = error as NodeJS.ErrnoException;
  const reason = code === 'EEXIST' || code === 'ENOTDIR' ? 'a folder on its path is a file' : reasonOf(error);
  const detail = `It cannot be written: ${reason}.`;
  return new Failure(code === 'ENAMETOOLONG' ? 'unfit_result' : 'unwritable_file', detail, { file });
}

/** The server words its remedies for HTTP. */
const REMEDIES: [RegExp, string][] = [
  [/Send one as "Authorization.*/, 'Give one with --token or HEADRACE_TOKEN.'],
  [/GET \/v1\/pipelines lists them\./, '"headrace list" lists them.'],
  [/in the query, as \?(?=\w+=)/, 'as --import '],
  [/Check the URL, and that the server is running\./, 'Start a server with "headrace serve", or name one with --url.'],
];

export function faultOf(error: unknown): Fault {
  const { name, code, ...fields } = error as Partial<Fault & Error>;
  const detail = REMEDIES.reduce((text, [http, ours]) => text.replace(http, ours), messageOf(error));
  if (fields.detail !== undefined) return { code: code ?? 'failed', ...fields, detail };
  // Node's own codes are in capitals, and no part of this interface.
  return { code: typeof code === 'string' && /^[a-z_]+$/.test(code) ? code : 'failed', detail };
}

/** In the form that editors and terminals make a link of. */
export function describe({ file, line, column, detail }: Fault): string {
  return file === undefined ? detail : `${[file, line, column].filter(Boolean).join(':')}: ${detail}`;
}

export function exitCodeOf({ code }: Fault): number {
  if (['usage', 'invalid_setting', 'other_results'].includes(code)) return EXIT.usage;
  return code === 'unreachable' ? EXIT.unreachable : EXIT.failed;
}

export function exitCodeOfCounts(done: number, failed: number): number {
  return failed === 0 ? EXIT.ok : done === 0 ? EXIT.failed : EXIT.partial;
}

/** Whether the next item would fail in the same way. */
export const endsCommand = ({ code }: Fault) => ['unreachable', 'bad_response', 'unauthorized', 'usage'].includes(code);

/** For a record in a run's output. */
export function newerFormat(file: string, found: number, known: number): Failure {
  const cause = `It has format ${found}, and this version reads format ${known}.`;
  return new Failure('other_results', `${cause} Upgrade the command, or name another output.`, { file });
}
