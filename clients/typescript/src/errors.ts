import { platform } from '#platform';
import type { Problem } from './api.js';
import { STATUSES } from './generated/api.js';

/** Why one sample was skipped, or failed its batch. */
export type SampleError = NonNullable<Problem['errors']>[number];

type Fields = Partial<Omit<Problem, 'code'>> & Pick<HeadraceError, 'code' | 'detail' | 'id' | 'epoch' | 'retry_after'>;

/** What the server refused, with the fields of its answer; or why there was no answer. */
export class HeadraceError extends Error {
  override readonly name = 'HeadraceError';
  /** The server's code; `unreachable` if it did not answer; or `bad_response` if something else did. */
  declare readonly code: Problem['code'] | 'unreachable' | 'bad_response';
  /** The cause and the remedy, which is also the message. */
  declare readonly detail: string;
  declare readonly status?: number;
  declare readonly title?: string;
  /** A JSON pointer to the fault in a spec. */
  declare readonly pointer?: string;
  declare readonly node?: string;
  declare readonly argument?: string;
  /** The nearest valid name. */
  declare readonly suggestion?: string;
  declare readonly errors?: SampleError[];
  /** The seconds that the server asked for before another try. */
  declare readonly retry_after?: number;
  /** Of a batch that failed in `map` or `stream`: its place in the source. */
  declare readonly id?: string;
  declare readonly epoch?: number;
  /** Of a reader's batch that failed: reading can go on after it. */
  declare readonly checkpoint?: string;

  constructor(fields: Fields, options?: ErrorOptions) {
    super(fields.detail, options);
    Object.assign(this, { status: STATUSES[fields.code] }, fields);
  }
}

/** Whether the same call may succeed later. 502 and 504 are a proxy's words for a server that is away. */
export function isPassing(error: unknown): error is HeadraceError {
  if (!(error instanceof HeadraceError) || error.code === 'deadline_exceeded') return false;
  return error.code === 'unreachable' || [429, 502, 503, 504].includes(error.status ?? 0);
}

export async function errorOfResponse(response: Response): Promise<HeadraceError> {
  const { status, url } = response;
  const body = (await response.json().catch(() => null)) as Partial<Problem> | null;
  const asked = Number(response.headers.get('retry-after'));
  const wait = asked > 0 ? { retry_after: asked } : {};
  if (typeof body?.code === 'string' && typeof body.detail === 'string')
    return new HeadraceError({ ...(body as Problem), ...wait });
  const detail = `${url} answered ${status}, but not as Headrace does. Check the URL, and any proxy on the way.`;
  return new HeadraceError({ code: 'bad_response', status, detail, ...wait });
}

export function unreachable(url: string, cause: unknown): HeadraceError {
  // Node's fetch says only that it failed, and keeps the reason below. One with several addresses has only a code.
  let root = cause;
  while (root instanceof Error && root.cause) root = root.cause;
  const reason = root instanceof Error ? root.message || (root as { code?: string }).code : String(root);
  const detail = `No answer from ${url} (${reason}). ${platform.unreachableHint}`;
  return new HeadraceError({ code: 'unreachable', detail }, { cause });
}
