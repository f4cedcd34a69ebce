import { existsSync, readdirSync } from 'node:fs';
import { byCodePoint } from '../../readers/listing/name-spool.js';
import { renumbering, trainingPathsOf } from '../../readers/listing/splits.js';
import { usageError } from '../failure.js';
import type { Row } from './formats/packer.js';
import type { Output, Result } from './results.js';
import { HIDDEN, type Listing } from './samples.js';

const LABEL: Output = { name: 'label', ragged: false };

export const classOf = (name: string) => name.slice(0, Math.max(0, name.indexOf('/')));

function classFoldersIn(folder: string): string[] {
  const isFolder = (path: string) => existsSync(`${path}/`);
  if (!isFolder(folder)) return [];
  const names = readdirSync(folder, { withFileTypes: true }).flatMap((entry) => (entry.isFile() ? [] : entry.name));
  return names.filter((name) => !HIDDEN.test(name) && isFolder(`${folder}/${name}`)).sort(byCodePoint);
}

function checkAgainstTraining(root: string, classes: string[]): void {
  for (const training of trainingPathsOf(root)) {
    const fault = renumbering(classes, classFoldersIn(training), training);
    if (fault === undefined) continue;
    const remedy = 'Give both the same class folders, even if some stay empty, or write no labels with --only.';
    throw usageError(`${root} ${fault}. ${remedy}`);
  }
}

/** The class folders, numbered as `readers.file` does it, unless the pipeline gives labels of its own. */
export function classesOf(listing: Listing | undefined, outputs: Output[]): string[] | undefined {
  if (!listing || outputs.some(({ name }) => name === 'label' || name === 'cls')) return undefined;
  const classes = new Set<string>();
  for (const name of listing.names()) classes.add(classOf(name));
  classes.delete('');
  if (classes.size === 0) return undefined;
  // A class without a sample keeps its number, so that the splits of a dataset agree.
  for (const folder of listing.folders) if (folder !== '') classes.add(classOf(`${folder}/`));
  const names = [...classes].sort(byCodePoint);
  checkAgainstTraining(listing.root, names);
  return names;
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
