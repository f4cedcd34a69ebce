import { ReaderArguments } from '#src/readers/arguments.js';
import { parquetReader } from '#src/readers/formats/parquet/reader.js';
import { bounded, split } from '../support/checks.js';
import { checkShard } from '../support/shards.js';

/** A line with the columns to read comes before the file. PyArrow writes the seeds. */
export const fuzz = bounded(async (input) => {
  const { choices, file } = split(input);
  const start = file.indexOf('\n') + 1;
  const columns = file.toString('utf8', 0, Math.min(start, 200) - 1).split(',', 3);
  const format = await parquetReader.load(new ReaderArguments({ columns, on_null: choices[0] ? 'empty' : 'fail' }));
  // Run lengths expand without bound, so only the reader's budget limits a block.
  await checkShard(format, file.subarray(start), Infinity);
});

export const words = ['PAR1', '\xff\xff\xff\xff\x07', '\xfe\xff\xff\xff\xff\xff\xff\x0f'];
