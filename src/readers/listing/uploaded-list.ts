import { listsFolder } from '../../store/lists.js';
import { DataError } from '../errors.js';
import { Files } from '../storage/files.js';
import { Roots } from '../storage/roots.js';
import { LineFault } from './labels.js';
import { linesOf } from './list-file.js';

type Entry = [name: string, label?: number];

function entryOf(line: string): Entry {
  try {
    const [name, label, ...rest] = line.startsWith('[') ? (JSON.parse(line) as unknown[]) : [];
    const isLabel = label === undefined || (typeof label === 'number' && (label | 0) === label);
    if (typeof name === 'string' && isLabel && rest.length === 0) return [name, label];
  } catch {
    // It gets the same words as any other wrong line.
  }
  throw new LineFault('is neither ["name"] nor ["name", label] with a label that fits int32');
}

/** The entries of an uploaded list, some at a time. */
export async function* uploadedEntries(hash: string, { memory, settings, counters }: Files): AsyncGenerator<Entry[]> {
  const files = new Files(memory, new Roots([listsFolder(settings.stateDir)]), settings, counters, false);
  let number = 1;
  try {
    for await (const lines of linesOf(await files.open(hash))) {
      const entries: Entry[] = [];
      for (const line of lines.slice(0, -1).split('\n')) {
        if (line.trim() !== '') entries.push(entryOf(line.trim()));
        number++;
      }
      yield entries;
    }
  } catch (error) {
    if (error instanceof LineFault) throw new DataError('corrupt_file', `Line ${number} of the list ${error.message}.`);
    if (!(error instanceof DataError) || error.code !== 'file_not_found') throw error;
    throw new DataError('file_not_found', `This server lacks the list. Upload it to /v1/lists/${hash}.`);
  }
}
