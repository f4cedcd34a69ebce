import { catalogue } from '../../errors/problem.js';
import type { DataErrorCode } from '../../readers/errors.js';
import { code, page, table } from './markdown.js';

/** The engine's own, from native/core/error.h. */
type DecodingCode = 'corrupt_image' | 'unsupported_image' | 'too_many_pixels' | 'invalid_argument';

const SAMPLE_CODES: Record<DecodingCode | DataErrorCode, string> = {
  corrupt_image: 'The image is damaged or truncated',
  unsupported_image: 'The file is not in a [supported image format](images.md#formats)',
  too_many_pixels: "The image's header declares more than `HEADRACE_MAX_PIXELS`",
  invalid_argument: 'An argument does not fit this sample',
  invalid_sample: 'The sample has the wrong type or shape, or a feature or component of it is missing or null',
  file_not_found:
    'The file is missing, though other files of the dataset exist. If none does, that is [an outage](remote-data.md#retries)',
  unreadable_file: 'The server may not read this file, though it can read others',
  outside_data_roots: "The file's path leaves the data roots",
  corrupt_file: 'A shard, sound or video file is damaged, as when its checksum is wrong',
  unsupported_file: "The file's codec or type is not implemented",
  file_changed: 'The file was rewritten while it was being read',
  too_large: 'The sample [can never fit the memory budget](memory.md#what-can-never-fit)',
  deadline_exceeded: 'Decoding took longer than `HEADRACE_VIDEO_DEADLINE_SECONDS`',
  no_direct_io: 'The reader has `use_o_direct`, and the file system does not support `O_DIRECT`',
};

const INTRODUCTION = `An error response is \`application/problem+json\`. Its \`code\` is stable, so match on that. Its \`detail\` gives the cause and what to do about it:

\`\`\`json
{
  "status": 422,
  "title": "The spec is invalid",
  "code": "invalid_spec",
  "detail": "Node \\"b\\": resize has no argument \\"resize_short\\". Did you mean \\"resize_shorter\\"?",
  "pointer": "/nodes/1/args/resize_short",
  "node": "b",
  "argument": "resize_short",
  "suggestion": "resize_shorter"
}
\`\`\`

An error in a spec has a JSON \`pointer\`, and where they apply the \`node\`, the \`argument\` and a \`suggestion\`. Statuses 429 and 503 come with \`Retry-After\`, and the clients [retry them](python.md#replicas-and-retries).`;

export const errorsPage = () =>
  page('Errors', 'src/errors/problem.ts and src/reference/pages/errors.ts', [
    INTRODUCTION,
    '## Errors of a request',
    table(
      ['Code', 'Status', 'Meaning'],
      Object.entries(catalogue).map(([name, { status, title }]) => [code(name), String(status), title]),
    ),
    '## Errors of a sample',
    'A `bad_samples` error lists the samples that failed in its field `errors`. With `on_error: skip`, the request succeeds and the response has that list. Each item has an `index`, a `detail` and one of these codes:',
    table(
      ['Code', 'Meaning'],
      Object.entries(SAMPLE_CODES).map(([name, meaning]) => [code(name), meaning]),
    ),
  ]);
