import { z } from 'zod';
import { suggest } from './wording.js';

/** What a problem may have beside its title, status, code and detail. */
export const problemFieldsSchema = z
  .object({
    pointer: z.string().describe('A JSON pointer to the fault in a spec'),
    node: z.string(),
    argument: z.string(),
    suggestion: z.string().describe('The nearest valid name'),
    errors: z.array(z.object({ index: z.int(), key: z.string().optional(), code: z.string(), detail: z.string() })),
    checkpoint: z.string().describe("After a reader's batch that failed"),
    lost_keys: z.array(z.string()).describe('All the samples of that batch, none of which was given'),
  })
  .partial();

/** Every error that a client can get. Codes are stable, and docs/errors.md is generated from them. */
export const catalogue = {
  bad_request: { status: 400, title: 'The request is not well formed' },
  malformed_json: { status: 400, title: 'The body is not JSON' },
  unauthorized: { status: 401, title: 'A token is needed' },
  forbidden: { status: 403, title: 'The token, host or origin is not allowed here' },
  shared_memory_off: { status: 403, title: 'The server does not offer shared memory' },
  not_found: { status: 404, title: 'No such route' },
  pipeline_not_found: { status: 404, title: 'No such pipeline' },
  revision_not_found: { status: 404, title: 'No such revision' },
  region_not_found: { status: 404, title: 'No such shared-memory region' },
  list_not_found: { status: 404, title: 'No such list' },
  input_not_found: { status: 404, title: 'No such input' },
  not_acceptable: { status: 406, title: 'The response cannot be sent in the requested format' },
  request_timeout: { status: 408, title: 'The request took too long to arrive' },
  pipeline_exists: { status: 409, title: 'The name is taken' },
  region_exists: { status: 409, title: 'A region of this name is registered' },
  nothing_fed: { status: 409, title: 'No batch has been fed to the pipeline' },
  nothing_to_read: { status: 409, title: 'The shard has no batch' },
  checkpoint_mismatch: { status: 409, title: 'The spec or the files have changed since the checkpoint' },
  files_changed: { status: 409, title: 'The files changed under a stream' },
  pipeline_closed: { status: 409, title: 'The pipeline was deleted during the call' },
  cancelled: { status: 409, title: 'The call was cancelled' },
  precondition_failed: { status: 412, title: 'The pipeline is not the version that was expected' },
  too_large: { status: 413, title: 'A size limit was exceeded' },
  invalid_spec: { status: 422, title: 'The spec is invalid' },
  no_gpu: { status: 422, title: 'The requested GPU is not available' },
  invalid_parameter: { status: 422, title: 'A parameter of the query or the call is invalid' },
  malformed_frame: { status: 422, title: 'The frame is not valid safetensors' },
  invalid_input: { status: 422, title: 'The batch does not fit the pipeline' },
  invalid_message: { status: 422, title: 'The stream does not accept this message' },
  invalid_checkpoint: { status: 422, title: 'The checkpoint cannot be read' },
  invalid_media: { status: 422, title: 'The live media cannot be decoded' },
  source_refused: { status: 422, title: 'The live source rejected the server' },
  bad_samples: { status: 422, title: 'Some samples failed' },
  ragged_output: { status: 422, title: 'The samples of an output differ in shape or type' },
  upgrade_required: { status: 426, title: 'This route is a WebSocket' },
  queue_full: { status: 429, title: 'The queue of fed batches is full' },
  out_of_memory: { status: 429, title: 'The memory budget is in use' },
  overloaded: { status: 429, title: 'Too much work is waiting' },
  too_many_pipelines: { status: 429, title: 'The server has reached its limit on pipelines' },
  headers_too_large: { status: 431, title: 'The HTTP headers are too large' },
  internal: { status: 500, title: 'A fault in the server' },
  shutting_down: { status: 503, title: 'The server is stopping' },
  too_many_connections: { status: 503, title: 'The server has reached its limit on connections or streams' },
  unhealthy: { status: 503, title: 'The engine has failed, and the server needs a restart' },
  store_unavailable: { status: 503, title: 'The spec store could not save the change' },
  storage_failed: { status: 503, title: 'A store or mount could not be read' },
  source_unreachable: { status: 503, title: 'The live source could not be read' },
  deadline_exceeded: { status: 504, title: 'The call ran out of time' },
  store_failed: { status: 507, title: 'The state folder could not be written' },
} as const satisfies Record<string, { status: number; title: string }>;

export type ErrorCode = keyof typeof catalogue;

export type ProblemFields = z.infer<typeof problemFieldsSchema>;
type ProblemBody = { title: string; status: number; code: ErrorCode; detail: string } & ProblemFields;

/** A `Problem` as it can be posted to a thread. */
export interface PlainProblem {
  code: ErrorCode;
  detail: string;
  fields: ProblemFields;
  cause: unknown;
}

/** An error that is meant for the client. Its message gives the cause and the remedy. */
export class Problem extends Error {
  constructor(
    readonly code: ErrorCode,
    detail: string,
    readonly fields: ProblemFields = {},
    options?: ErrorOptions,
  ) {
    // A refusal for overload must be cheap, and its stack tells nothing.
    const { stackTraceLimit } = Error;
    if (catalogue[code].status === 429) Error.stackTraceLimit = 0;
    super(detail, options);
    Error.stackTraceLimit = stackTraceLimit;
  }

  static from({ code, detail, fields, cause }: PlainProblem): Problem {
    return new Problem(code, detail, fields, { cause });
  }

  get plain(): PlainProblem {
    const { code, message, fields, neededBytes } = this;
    const fault = this.cause instanceof Error ? this.cause.stack : undefined;
    return { code, detail: message, fields, cause: this.isServerFault ? fault : { neededBytes } };
  }

  /** The size that an output slot fell short of. */
  get neededBytes(): number | undefined {
    return (this.cause as { neededBytes?: number } | undefined)?.neededBytes;
  }

  /** Whether the same call may succeed later. */
  get isPassing(): boolean {
    return this.status === 429 || this.status === 503;
  }

  get status(): number {
    return catalogue[this.code].status;
  }

  /** Whether the operator, rather than the caller, has something to mend. */
  get isServerFault(): boolean {
    return this.code === 'internal' || this.code === 'store_failed';
  }

  get body(): ProblemBody {
    return { ...catalogue[this.code], code: this.code, detail: this.message, ...this.fields };
  }
}

/** For a name that is not among `known`, with the nearest one. */
export function unknownName(code: ErrorCode, detail: string, name: string, known: readonly string[]): Problem {
  const { hint, suggestion } = suggest(name, known);
  return new Problem(code, `${detail} ${hint}`, { suggestion });
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
