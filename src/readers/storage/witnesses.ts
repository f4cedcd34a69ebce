// A file that is missing or forbidden looks the same as a mount that has gone, or credentials that have lost their
// rights. Other files of its list tell the two apart.
import { Problem } from '../../errors/problem.js';
import { DataError } from '../errors.js';
import { backOff, type Patience, StoreRefusal } from './outages.js';
import { type Roots, within } from './roots.js';

const WITNESSES_A_TRY = 16;
/** Multiples of the golden ratio spread evenly over a list, however many are taken. */
const GOLDEN_RATIO = (Math.sqrt(5) - 1) / 2;

/** The list that a file is read from. */
export interface Siblings {
  folder: string;
  table: { count: number; nameAt(index: number): string };
}

/** Gives something for each name, in their order. */
type ReadEach<T> = (names: string[]) => Promise<(T | DataError)[]>;

export const isDoubtful = (result: unknown): result is DataError =>
  result instanceof DataError && (result.code === 'file_not_found' || result.code === 'unreadable_file');

/** For each list, a name under each data root that was read lately. */
const lastRead = new WeakMap<Siblings, Map<string | undefined, string>>();

export class Witnesses {
  constructor(
    private readonly roots: Roots,
    private readonly patience: Patience,
    private readonly signal: AbortSignal,
    private readonly opensAny: (names: string[]) => Promise<boolean>,
  ) {}

  /**
   * Reads the doubtful ones of `results` again, in place. A fault stands once another file has opened and the file
   * itself has failed after that. While no other opens, this waits, and in the end throws `storage_failed`.
   */
  async confirm<T>(list: Siblings, names: readonly string[], results: (T | DataError)[], readAgain: ReadEach<T>) {
    const read = names[results.findIndex((result) => !(result instanceof DataError))];
    if (read !== undefined) this.remember(list, read);
    if (!results.some(isDoubtful)) return;
    for (let failures = 0, vouched = false; ;) {
      const doubts = results.flatMap((fault, at) => (isDoubtful(fault) ? [{ fault, at, name: names[at] ?? '' }] : []));
      const refusal = doubts.find(({ fault }) => fault instanceof StoreRefusal)?.fault;
      if (doubts.length === 0 || (vouched && !refusal)) return;
      const fault: DataError | undefined = refusal ?? (await this.firstUnvouched(list, doubts, failures));
      vouched = !fault;
      if (fault && ++failures >= this.patience.tries) {
        const verdict = `No other file of the dataset could be read there either, so its store or mount has failed.`;
        throw new Problem('storage_failed', refusal ? fault.message : `${fault.message} ${verdict}`);
      }
      if (fault) await backOff(failures, this.patience, this.signal);
      const again = await readAgain(doubts.map(({ name }) => name));
      doubts.forEach(({ at }, index) => (results[at] = again[index] as T | DataError));
    }
  }

  private remember(list: Siblings, name: string): void {
    const names = lastRead.get(list) ?? new Map<string | undefined, string>();
    lastRead.set(list, names.set(this.rootOf(name), name));
  }

  /** Each data root may be a store of its own, so each needs a witness. */
  private async firstUnvouched(list: Siblings, doubts: { name: string; fault: DataError }[], round: number) {
    for (const [root, { name, fault }] of new Map(doubts.toReversed().map((each) => [this.rootOf(each.name), each]))) {
      const known = lastRead.get(list)?.get(root);
      if (known !== undefined && (await this.opensAny([known]))) continue;
      const others = spreadOver(list, round).filter((other) => other !== name);
      const near = others.filter((other) => this.rootOf(other) === root);
      // A stray name under a root that never gave a file says nothing about that root.
      if (!(await this.opensAny(near.length > 0 || known !== undefined ? near : others))) return fault;
    }
    return undefined;
  }

  private rootOf(name: string): string | undefined {
    try {
      return this.roots.rootOf(this.roots.resolve(name));
    } catch {
      return undefined;
    }
  }
}

/** Other names in each round, or all of a short list. */
function spreadOver({ folder, table }: Siblings, round: number): string[] {
  const indexOf = (at: number) =>
    table.count <= WITNESSES_A_TRY
      ? at
      : Math.floor((((round * WITNESSES_A_TRY + at) * GOLDEN_RATIO) % 1) * table.count);
  const length = Math.min(table.count, WITNESSES_A_TRY);
  return Array.from({ length }, (_, at) => within(folder, table.nameAt(indexOf(at))));
}
