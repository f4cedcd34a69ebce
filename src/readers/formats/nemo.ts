// NeMo's manifests for speech recognition: JSON Lines, each of which names a sound file and gives its transcript.
import type { GraphNode } from '../../addon/types.js';
import { decodeText } from '../../base/text.js';
import { quote } from '../../errors/wording.js';
import { type Tensor, tensorOfBytes } from '../../frames/tensor.js';
import { argument, flag, ignored, type ReaderArguments, word } from '../arguments.js';
import { argumentError, blaming, fileError } from '../errors.js';
import { LineFault, shown } from '../listing/labels.js';
import { folderOf } from '../listing/list-files.js';
import { linesOf } from '../listing/list-file.js';
import { recordOf } from '../listing/list-table.js';
import type { Lister } from '../listing/lister.js';
import { buildTable, NameTable } from '../listing/name-table.js';
import { passOver } from '../listing/report.js';
import { bytesOfName, hasEscapedBytes } from '../storage/names.js';
import { within } from '../storage/roots.js';
import type { FileReader } from './format.js';

const OPTIONAL_OUTPUTS = ['read_sample_rate', 'read_text', 'read_idxs'];
const MOST_SECONDS = 1e9;

/** What the table keeps beside a name. A duration of -1 is unknown. */
type Utterance = [offset: number, duration: number, text: string];

function secondsIn(record: Record<string, unknown>, field: string): number | undefined {
  const given = record[field] ?? undefined;
  const seconds = typeof given === 'string' && given.trim() !== '' ? Number(given) : given;
  if (seconds === undefined || (typeof seconds === 'number' && seconds >= 0 && seconds <= MOST_SECONDS)) return seconds;
  throw new LineFault(`has the "${field}" ${quote(given)}, which is no number of seconds`);
}

function parseLine(line: string): [name: string, ...Utterance] {
  // A line keeps its bytes until here, so that one in a Windows code page reads as any other text does.
  const record = recordOf(hasEscapedBytes(line) ? decodeText(bytesOfName(line)) : line);
  const [name, text] = [record.audio_filepath, record.text ?? ''];
  if (typeof name !== 'string' || name === '' || name.includes('\0')) throw new LineFault('has no "audio_filepath"');
  if (typeof text !== 'string') throw new LineFault(`has the "text" ${quote(text)}, which is no string`);
  return [name, secondsIn(record, 'offset') ?? 0, secondsIn(record, 'duration') ?? -1, text];
}

async function addManifest(manifest: string, table: NameTable, args: ReaderArguments, lister: Lister): Promise<void> {
  const [least, most] = [args.number('min_duration') ?? 0, args.number('max_duration') ?? 0];
  const beside = folderOf(manifest);
  let [number, folder]: [number, string | undefined] = [1, undefined];
  try {
    for await (const lines of linesOf(await lister.openList(manifest))) {
      for (let start = 0, end; (end = lines.indexOf('\n', start)) >= 0; start = end + 1, number++) {
        const line = lines.slice(start, end);
        if (line.trim() === '') continue;
        const [name, ...utterance] = parseLine(line);
        const duration = utterance[1];
        if ((least > 0 && duration < least) || (most > 0 && duration > most)) {
          passOver(lister.report, 'utterances are outside "min_duration" and "max_duration"', shown(name));
          continue;
        }
        // As in NeMo, names are relative to the manifest unless the files are not there.
        folder ??= (await lister.isFile(within(beside, name))) || !(await lister.isFile(name)) ? beside : '';
        table.add(within(folder, name), table.count, JSON.stringify(utterance));
        if (table.full) await table.seal();
      }
    }
  } catch (error) {
    if (!(error instanceof LineFault)) throw error;
    throw fileError('corrupt_file', manifest, `is not a manifest: line ${number} ${error.message}`);
  }
}

const secondsTensor = (seconds: number): Tensor => ({
  dtype: 'float64',
  shape: [],
  data: new Uint8Array(Float64Array.of(seconds).buffer),
});

const indexTensor = (index: number): Tensor => ({
  dtype: 'int64',
  shape: [1],
  data: new Uint8Array(BigInt64Array.of(BigInt(index)).buffer),
});

export const nemoReader: FileReader = {
  kind: 'files',
  name: 'readers.nemo_asr',
  doc:
    "Reads NeMo ASR manifests, and decodes each entry's audio from its `offset` for its `duration`, as " +
    '`decoders.audio` does. The optional outputs follow in this order: the sampling rate, the `text` as UTF-8 ' +
    "bytes, and the entry's int64 [1] index after filtering. A relative `audio_filepath` is looked up in the " +
    "manifest's folder, and then in the first data root.",
  args: [
    argument('manifest_filepaths', 'string', 'The manifests, as JSON Lines.', { list: true, required: true }),
    argument('sample_rate', 'float', 'Resamples to this rate in hertz, if it is above 0.', { default: -1 }),
    argument('quality', 'float', 'As in `decoders.audio`.', { default: 50, minimum: 0, maximum: 100 }),
    argument('antialias', 'bool', 'As in `decoders.audio`.', { default: true }),
    argument('downmix', 'bool', 'Averages the channels, and drops their axis.', { default: true }),
    argument('dtype', 'enum', "The sound's element type.", {
      default: 'float32',
      values: [word('int16'), word('int32'), word('float32', 'float')],
    }),
    argument('min_duration', 'float', 'If it is above 0, leaves out lines with a shorter `duration`, or with none.', {
      default: 0,
    }),
    argument('max_duration', 'float', 'If it is above 0, leaves out lines with a longer `duration`.', { default: 0 }),
    argument('read_sample_rate', 'bool', 'Adds the output with the sampling rate.', { default: true }),
    argument('read_text', 'bool', 'Adds the output with the transcript.', { default: true }),
    flag('read_idxs', "Adds the output with the line's position."),
    ...ignored('normalize_text'),
  ],
  outputs: 1,
  optionalOutputs: OPTIONAL_OUTPUTS.map((arg) => ({ arg })),
  countOutputs: (args) => 1 + OPTIONAL_OUTPUTS.filter((name) => args.flag(name)).length,
  async list(args, lister) {
    const [argument, manifests] = ['manifest_filepaths', args.texts('manifest_filepaths')];
    const table = await buildTable(new NameTable(lister.files.memory), async (empty) => {
      for (const manifest of manifests) await blaming(argument, addManifest(manifest, empty, args, lister));
      if (empty.count === 0) throw argumentError(argument, 'has no line left to read');
    });
    return { table, folder: '', argument, origin: manifests.join('\0') };
  },
  decode({ bytes, label }, _, { table }) {
    const [offset, duration, text] = JSON.parse(table.rangeAt(label)) as Utterance;
    const transcript = { ...tensorOfBytes(Buffer.from(text)), content: 'text' as const };
    return [tensorOfBytes(bytes), secondsTensor(offset), secondsTensor(duration), transcript, indexTensor(label)];
  },
  assemble(args, { source, add }) {
    const [file, offset, duration, text, index] = [source(), source(), source(), source(), source()];
    const decoding: GraphNode['args'] = {
      offset,
      duration,
      sample_rate: [Math.max(0, args.number('sample_rate') ?? 0)],
      dtype: args.text('dtype') ?? 'float32',
      ...Object.fromEntries(['quality', 'antialias', 'downmix'].map((name) => [name, args.numbers(name)])),
    };
    const sound = add({ op: 'decoders.audio', inputs: [file], args: decoding });
    const others = [{ ...sound, output: 1 }, text, index];
    return [sound, ...others.filter((_, at) => args.flag(OPTIONAL_OUTPUTS[at] ?? ''))];
  },
};
