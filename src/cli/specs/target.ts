import { statSync } from 'node:fs';
import { quote } from '../../wording.js';
import { Failure, faultOf, usageError } from '../failure.js';
import { isData } from '../run/files.js';
import type { Host } from '../terminal.js';
import type { ImportOptions } from './send.js';
import { isName, readSpecs, type SpecSource } from './source.js';

const ORDER = 'The pipeline comes first, as in "headrace run classify photos/ -o out/".';

function statusOf(path: string) {
  try {
    return statSync(path);
  } catch {
    return undefined;
  }
}

/** The spec in a command's PIPELINE, or undefined if that names a stored pipeline. */
export async function specNamedBy(target: string, host: Host, options: ImportOptions): Promise<SpecSource | undefined> {
  if (isName(target)) {
    if (options.import) throw usageError(`--import is for a file, and ${quote(target)} names a stored pipeline.`);
    return undefined;
  }
  if (isData(target) || statusOf(target)?.isDirectory()) throw usageError(`${quote(target)} is no spec. ${ORDER}`);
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
