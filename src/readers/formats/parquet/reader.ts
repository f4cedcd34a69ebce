import { argument } from '../../arguments.js';
import { argumentError } from '../../errors.js';
import type { ShardReader } from '../format.js';

export const parquetReader: ShardReader = {
  kind: 'shards',
  name: 'readers.parquet',
  doc:
    'Reads the rows of Parquet files page by page, and gives one output for each of `columns`. ' +
    'Pages may be uncompressed or use Snappy, Zstandard or gzip. Encrypted files are refused.',
  args: [
    argument('paths', 'string', 'The Parquet files. Globs and braces are expanded.', { list: true, required: true }),
    argument(
      'columns',
      'string',
      'The columns to read. Dots reach into structs, also through lists: `image.bytes`, `objects.bbox`. ' +
        'A binary or string is uint8 [length]. A number or bool keeps its type and has shape []; a date, time or ' +
        'timestamp is its integer. Each level of list adds an axis, and a row whose nested lists differ in length ' +
        'fails. A list of binaries or strings is uint8 [n, longest], padded with zeros. Decimals and INT96 are refused.',
      { list: true, required: true },
    ),
    argument(
      'on_null',
      'enum',
      'With `fail`, a null fails its row. With `empty`, a null binary, string or list is empty, ' +
        'a null float is NaN, and any other null is 0.',
      { values: ['fail', 'empty'].map((name) => ({ name, aliases: [] })), default: 'fail' },
    ),
  ],
  pathsFrom: 'paths',
  outputsFrom: 'columns',

  countOutputs(args) {
    const { length } = args.texts('columns');
    if (length === 0) throw argumentError('columns', 'must name at least one column');
    return length;
  },

  async load(args) {
    const { parquetFormat } = await import('./format.js');
    return parquetFormat(args.texts('columns'), args.text('on_null') === 'empty');
  },
};
