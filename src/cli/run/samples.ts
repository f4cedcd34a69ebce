import { extname } from 'node:path';
import type { Pipeline } from '#client';
import { listOf, quote } from '../../wording.js';
import { Failure, type Fault, usageError } from '../failure.js';
import { extensionsFor, type File, findFiles, type Found } from './files.js';

export interface Sample {
  /** The file that stands for it in messages. */
  key: string;
  /** What its results are named after. */
  name: string;
  /** One for each input of the pipeline. */
  files: File[];
}

/** The paths of each input, in the pipeline's order. Those that came without a name go to the first that has none. */
function pathsByInput({ inputs }: Pipeline, paths: string[], named: [string, string][]): [string, string[]][] {
  const names = inputs.map(({ name }) => name);
  const stray = named.find(([name]) => !names.includes(name));
  if (stray) throw usageError(`The pipeline has no input ${quote(stray[0])}. It has ${listOf(names)}.`);
  const unnamed = names.find((name) => !named.some(([given]) => given === name));
  if (unnamed === undefined && paths.length > 0) throw usageError(`No input is left for ${quote(paths[0])}.`);
  return names.map((name) => {
    const own = name === unnamed ? paths : named.filter(([given]) => given === name).map(([, path]) => path);
    const how = names.length > 1 ? `, as --input ${name}=PATH` : '';
    if (own.length === 0) throw usageError(`Name files or folders for the input ${quote(name)}${how}.`);
    return [name, own];
  });
}

const stemOf = ({ name }: File) => name.slice(0, name.length - extname(name).length);

/** Finds the file that goes with one of another input: of the same name, or else the same but for its extension. */
function partnerFinder(files: File[]): (file: File) => File | undefined {
  const byStem = new Map<string, File[]>();
  for (const file of files) byStem.set(stemOf(file), [...(byStem.get(stemOf(file)) ?? []), file]);
  return (file) => {
    const alike = byStem.get(stemOf(file)) ?? [];
    return alike.length === 1 ? alike[0] : alike.find(({ name }) => name === file.name);
  };
}

type Input = Found & { name: string; isOneFile: boolean };

function pair(inputs: Input[]): { samples: Sample[]; unpaired: Fault[] } {
  const lead = inputs.find(({ isOneFile }) => !isOneFile) ?? inputs[0];
  const finders = inputs.map((input): ((file: File) => File | undefined) => {
    if (input === lead) return (file) => file;
    return input.isOneFile ? () => input.files[0] : partnerFinder(input.files);
  });
  const [samples, unpaired, used]: [Sample[], Fault[], Set<File | undefined>] = [[], [], new Set()];
  const lack = (file: File, input?: Input) =>
    unpaired.push({
      code: 'unpaired',
      detail: `Input ${quote(input?.name)} has no one file of this name.`,
      file: file.path,
    });
  for (const file of lead?.files ?? []) {
    const files = finders.map((find) => find(file));
    for (const each of files) used.add(each);
    if (files.includes(undefined)) lack(file, inputs[files.indexOf(undefined)]);
    else samples.push({ key: file.path, name: file.name, files: files as File[] });
  }
  for (const file of inputs.flatMap(({ files }) => files)) if (!used.has(file)) lack(file, lead);
  return { samples, unpaired };
}

/** An input that is given one file has that in every sample. */
export async function findSamples(
  pipeline: Pipeline,
  paths: string[],
  options: { input?: [string, string][]; output: string },
  signal: AbortSignal,
): Promise<{ samples: Sample[]; ignored: string[]; faults: Fault[] }> {
  const inputs: Input[] = [];
  for (const [name, own] of pathsByInput(pipeline, paths, options.input ?? [])) {
    const extensions = extensionsFor(pipeline, name);
    const found = await findFiles(own, extensions, options.output, signal);
    if (found.files.length + found.faults.length === 0) {
      const kinds = extensions.slice(0, 5).join(', ');
      const detail = `No file there ends in ${kinds} or the like. Files of any kind can be named one by one.`;
      throw new Failure('no_files', detail, { file: own.join(', ') });
    }
    const isOneFile = own.length === 1 && found.files[0]?.path === own[0];
    inputs.push({ ...found, name, isOneFile });
  }
  const { samples, unpaired } = pair(inputs);
  const [ignored, faults] = [inputs.flatMap((input) => input.ignored), inputs.flatMap((input) => input.faults)];
  return { samples, ignored, faults: [...faults, ...unpaired] };
}
