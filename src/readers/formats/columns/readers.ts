import { argument, word } from '../../arguments.js';
import { argumentError } from '../../errors.js';
import type { ShardFormat, ShardReader } from '../format.js';

type MakeFormat = (columns: readonly string[], nullIsEmpty: boolean) => ShardFormat;

function columnReader(format: string, doc: string, load: () => Promise<MakeFormat>): ShardReader {
  return {
    kind: 'shards',
    name: `readers.${format.toLowerCase()}`,
    doc,
    args: [
      argument('paths', 'string', `The ${format} files. Globs and braces are expanded.`, {
        list: true,
        required: true,
      }),
      argument(
        'columns',
        'string',
        'The columns to read. Use dots for fields of structs, also inside lists, as in `image.bytes` or ' +
          '`objects.bbox`. A binary or string column becomes uint8 [length]. Numbers and bools keep their type, as ' +
          'scalars. Dates, times and timestamps become their integer values. A decimal becomes float64, or int64 if ' +
          'it has no decimal places. A tensor keeps its shape. Each level of list adds an axis, and a row fails if ' +
          'its nested lists differ in length. A list of binaries or strings becomes uint8 [n, longest], padded with ' +
          'zeros.',
        { list: true, required: true },
      ),
      argument(
        'on_null',
        'enum',
        'With `fail`, a null fails its row. With `empty`, a null binary, string or list is empty, ' +
          'a null float is NaN, and any other null is 0.',
        { values: [word('fail'), word('empty')], default: 'fail' },
      ),
    ],
    pathsFrom: 'paths',
    outputsFrom: 'columns',

    countOutputs(args) {
      const { length } = args.texts('columns');
      if (length === 0) throw argumentError('columns', 'must name at least one column');
      return length;
    },

    load: async (args) => (await load())(args.texts('columns'), args.text('on_null') === 'empty'),
  };
}

export const parquetReader = columnReader(
  'Parquet',
  'Reads rows from Parquet files, one page at a time. Pages can be uncompressed, Snappy, Zstandard, gzip, ' +
    'Brotli or LZ4. Encrypted files are rejected.',
  async () => (await import('../parquet/format.js')).parquetFormat,
);

export const arrowReader = columnReader(
  'Arrow',
  "Reads rows from Arrow IPC files and streams, such as Feather files and those of Hugging Face's " +
    '`save_to_disk`. Buffers can be uncompressed, LZ4 or Zstandard.',
  async () => (await import('../arrow/format.js')).arrowFormat,
);
