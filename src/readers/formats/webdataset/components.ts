import type { DType } from '../../../frames/tensor.js';
import { quote } from '../../../wording.js';
import type { ReaderArguments } from '../../arguments.js';
import { argumentError } from '../../errors.js';

/** Which members of a sample become which outputs. */
export interface Components {
  outputs: { ext: string; dtype: DType }[];
  /** The indices of the outputs that a member with this extension can fill. */
  outputsOf(extension: string): number[] | undefined;
  whenMissing: 'empty' | 'skip' | 'error';
}

export function componentsOf(args: ReaderArguments): Components {
  const sets = args.texts('ext');
  const dtypes = args.texts('dtypes') as DType[];
  if (sets.length === 0) throw argumentError('ext', 'needs at least one extension');
  if (dtypes.length > 0 && dtypes.length !== sets.length) {
    throw argumentError('dtypes', `needs one type for each of the ${sets.length} in "ext", but has ${dtypes.length}`);
  }
  const ignoresCase = args.number('case_sensitive_extensions') === 0;
  const fold = (extension: string) => (ignoresCase ? extension.toLowerCase() : extension);
  const byExtension = new Map<string, number[]>();
  for (const [index, set] of sets.entries()) {
    const extensions = new Set(set.split(';').filter(Boolean).map(fold));
    if (extensions.size === 0 || [...extensions].some((extension) => extension.startsWith('.'))) {
      throw argumentError('ext', `takes extensions with no leading dot, such as "jpg;png", but has ${quote(set)}`);
    }
    for (const extension of extensions) byExtension.set(extension, [...(byExtension.get(extension) ?? []), index]);
  }
  return {
    outputs: sets.map((ext, index) => ({ ext, dtype: dtypes[index] ?? 'uint8' })),
    outputsOf: (extension) => byExtension.get(fold(extension)),
    whenMissing: (args.text('missing_component_behavior') ?? 'empty') as Components['whenMissing'],
  };
}
