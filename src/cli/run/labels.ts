import { byCodePoint } from '../../readers/listing/name-spool.js';
import type { Row } from './formats/packer.js';
import type { Output, Result } from './results.js';
import type { Listing } from './samples.js';

const LABEL: Output = { name: 'label', ragged: false };

export const classOf = (name: string) => name.slice(0, Math.max(0, name.indexOf('/')));

/** The class folders, numbered as `readers.file` does it, unless the pipeline gives labels of its own. */
export function classesOf(listing: Listing | undefined, outputs: Output[]): string[] | undefined {
  if (!listing || outputs.some(({ name }) => name === 'label' || name === 'cls')) return undefined;
  const classes = new Set<string>();
  for (const name of listing.names()) classes.add(classOf(name));
  classes.delete('');
  if (classes.size === 0) return undefined;
  // A class without a sample keeps its number, so that the splits of a dataset agree.
  for (const folder of listing.folders) if (folder !== '') classes.add(classOf(`${folder}/`));
  return [...classes].sort(byCodePoint);
}

/** Makes results the rows of a shard, whose keys do not depend on where the inputs are mounted. */
export class Labeller {
  readonly outputs: Output[];
  private readonly labels: Map<string, number> | undefined;

  constructor(outputs: Output[], classes: string[] | undefined) {
    this.outputs = classes ? [...outputs, LABEL] : outputs;
    this.labels = classes && new Map(classes.map((name, at) => [name, at]));
  }

  /** A file beside the class folders gets -1. */
  rowOf({ name, tensors }: Result): Row {
    if (!this.labels) return { key: name, tensors };
    const data = new Uint8Array(BigInt64Array.of(BigInt(this.labels.get(classOf(name)) ?? -1)).buffer);
    return { key: name, tensors: new Map(tensors).set(LABEL.name, { dtype: 'int64', shape: [], data }) };
  }
}
