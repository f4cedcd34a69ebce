// A command's PIPELINE, which may be a stored pipeline, a file or a model.
import { quote } from '../../errors/wording.js';
import { Failure, faultOf, usageError } from '../failure.js';
import { isData } from '../run/samples.js';
import type { Host } from '../terminal.js';
import { modelsAt } from './triton-model.js';
import { type ImportOptions, isFolder, isName, modelAt, readSpecs, type SpecSource, statusOf } from './source.js';

const ORDER = 'The pipeline comes first, as in "headrace run classify photos/ -o out/".';

/** The spec in a command's PIPELINE, or undefined if that names a stored pipeline. */
export async function specNamedBy(target: string, host: Host, options: ImportOptions): Promise<SpecSource | undefined> {
  if (isName(target) || (isName(/^(.*)@[\da-f]+$/.exec(target)?.[1]) && !statusOf(target))) {
    if (options.import) throw usageError(`--import is for a file, and ${quote(target)} names a stored pipeline.`);
    return undefined;
  }
  const model = await modelAt(target, host);
  if (model) return model;
  if (isData(target) || (isFolder(target) && modelsAt(target)[0] !== target))
    throw usageError(`${quote(target)} is no spec. ${ORDER}`);
  const [source, ...others] = await readSpecs(target, host);
  if (source && others.length === 0) return source;
  throw usageError(`${quote(target)} holds ${others.length + 1} specs. Apply it, and then name one of them.`);
}

/** A name that no pipeline has may have been meant as a path. */
export async function orFileHint<T>(name: string, lookUp: Promise<T>): Promise<T> {
  try {
    return await lookUp;
  } catch (error) {
    const [fault, status] = [faultOf(error), statusOf(name)];
    if (fault.code !== 'pipeline_not_found' || !status) throw error;
    const hint = status.isDirectory() ? ORDER : `For the file of that name, write ./${name}.`;
    throw new Failure(fault.code, `${fault.detail} ${hint}`, fault);
  }
}
