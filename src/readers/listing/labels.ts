// What the text of a label means: a whole number, or the name of a class.
import { decodeText } from '../../base/text.js';
import { quote, suggest } from '../../errors/wording.js';
import { bytesOfName, nameOfBytes } from '../storage/names.js';
import { byCodePoint } from './name-spool.js';
import type { NameTable } from './name-table.js';

/** Words are held on the heap, and a column with more is one of captions or ids. */
export const MAX_WORDS = 100_000;
const NUMBER = /^[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?$/i;
const SEVERAL_NUMBERS = /^\[.*\]$|^[+-]?[\d.]+([\s,;|]+[+-]?[\d.]+)+$/s;
/** How pandas, R, SQL and Excel write a value that is missing. */
const MISSING = /^(NA|N\/A|n\/a|#N\/A|<NA>|NaN|nan|NULL|null|\\N|-|\?)$/;

export const isNumber = (text: string) => NUMBER.test(text);

/** A list's text as its editor showed it. */
export const shown = (text: string) => decodeText(bytesOfName(text));

/** What is wrong with one line of a list. It follows the words "line 3". */
export class LineFault extends Error {}

/** Class names that the user gave. A Mac spells accents in folder names another way than a keyboard does. */
export class Classes {
  private readonly labels: Map<string, number>;

  constructor(
    readonly names: string[],
    readonly argument: string,
  ) {
    this.labels = new Map(names.map((name, label) => [name.normalize(), label]));
  }

  labelOf(name: string): number | undefined {
    return this.labels.get(name.normalize());
  }

  hint(name: string): string {
    return suggest(name, this.names).hint;
  }
}

/** The labels of one list. Words are numbered in their sorted order, as class folders are, unless classes are given. */
export class Labels {
  private readonly words = new Map<string, number>();
  /** By what is left of them without case, width and a final stop, since those would make two classes of one. */
  private readonly spellings = new Map<string, string>();
  private firstNumber: string | undefined;
  private readonly namesAreNumbers: boolean;

  constructor(private readonly given: Classes | undefined) {
    this.namesAreNumbers = given?.names.some(isNumber) ?? false;
  }

  /** A word's number is its place among the words so far, until `finish`. */
  numberOf(text: string): number {
    if (!this.namesAreNumbers && isNumber(text)) return this.wholeNumberOf(text);
    return this.words.get(text) ?? this.addWord(text);
  }

  /** Gives the sealed table its final labels, and returns the name of each. */
  finish(table: NameTable): string[] | undefined {
    if (this.given || this.words.size === 0) return this.given?.names;
    const words = [...this.words.keys()].map((word) => shown(word).normalize());
    const classes = new Classes([...new Set(words)].sort(byCodePoint), '');
    table.relabel(Int32Array.from(words, (word) => classes.labelOf(word) ?? 0));
    return classes.names;
  }

  private wholeNumberOf(text: string): number {
    const { given } = this;
    const label = Number(text);
    if (!Number.isInteger(label)) throw new LineFault(`has the label ${text}, which is not a whole number`);
    if ((label | 0) !== label) throw new LineFault('has a label that does not fit int32');
    if (given && (label < 0 || label >= given.names.length)) {
      throw new LineFault(`has the label ${text}, but "${given.argument}" gives ${given.names.length} classes`);
    }
    this.firstNumber ??= text;
    if (this.words.size > 0) this.checkOneKind(text, this.words.keys().next().value ?? '');
    return label;
  }

  private addWord(text: string): number {
    const { given, words } = this;
    const word = shown(text);
    const label = given ? given.labelOf(word) : words.size;
    const fault = (why: string) => new LineFault(`has the label ${quote(word)}, ${why}`);
    if (text === '') throw new LineFault('has an empty label. Fill it in, or remove the line');
    if (label === undefined) throw fault(`which "${given?.argument}" does not give. ${given?.hint(word).slice(0, -1)}`);
    if (!given) {
      if (MISSING.test(word)) throw fault('which marks a missing value. If it is a class, name them all in "classes"');
      if (SEVERAL_NUMBERS.test(word)) throw fault('but a file takes one whole number or one word');
      if (label === MAX_WORDS) throw fault(`after ${MAX_WORDS} other words. Choose another "label_column"`);
      const bare = word
        .normalize('NFKC')
        .toLowerCase()
        .replace(/[\s.,;]+$/, '');
      const other = this.spellings.get(bare);
      // Single letters are classes in both cases.
      if (other !== undefined && other !== word.normalize() && bare.length > 1) {
        throw fault(`but an earlier line has ${quote(other)}. Spell them alike, or name both in "classes"`);
      }
      this.spellings.set(bare, word.normalize());
    }
    if (this.firstNumber !== undefined) this.checkOneKind(word, this.firstNumber);
    // A copy, since a slice would keep its whole piece of the list alive.
    words.set(nameOfBytes(bytesOfName(text)), label);
    return label;
  }

  private checkOneKind(text: string, earlier: string): void {
    if (this.given) return;
    throw new LineFault(
      `has the label ${quote(text)}, but an earlier line has ${quote(shown(earlier))}. ` +
        'If both numbers and words name classes, name them all in "classes"',
    );
  }
}
