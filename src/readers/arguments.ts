import type { ArgumentSchema } from '../addon/types.js';

/** Declares an argument of a reader. */
export function argument(
  name: string,
  type: ArgumentSchema['type'],
  doc: string,
  options: Partial<ArgumentSchema> = {},
): ArgumentSchema {
  return { name, doc, type, list: false, required: false, perSample: false, support: 'supported', ...options };
}

export const flag = (name: string, doc: string) => argument(name, 'bool', doc, { default: false });

/** One value of an enum. */
export const word = (name: string, ...aliases: string[]) => ({ name, aliases });

/** DALI's arguments that only tune its speed. */
export const ignored = (...names: string[]) =>
  names.map((name) => argument(name, 'float', 'Accepted, and has no effect.', { support: 'ignored' }));

/** DALI's arguments that would change results and are not implemented. */
export const refused = (...names: string[]) =>
  names.map((name) => argument(name, 'float', 'Not implemented.', { support: 'refused' }));

/** A reader node's arguments, checked against its schema and with the defaults filled in. They are plain data. */
export type CheckedArguments = Record<string, unknown>;

export class ReaderArguments {
  constructor(private readonly checked: CheckedArguments) {}

  has(name: string): boolean {
    return this.checked[name] !== undefined;
  }

  given(names: string[]): CheckedArguments {
    return Object.fromEntries(names.flatMap((name) => (this.has(name) ? [[name, this.checked[name]]] : [])));
  }

  map(convert: (value: unknown) => unknown): ReaderArguments {
    return new ReaderArguments(
      Object.fromEntries(Object.entries(this.checked).map(([name, value]) => [name, convert(value)])),
    );
  }

  flag(name: string): boolean {
    return Boolean(this.number(name));
  }

  number(name: string): number | undefined {
    const value = this.checked[name];
    const first: unknown = Array.isArray(value) ? value[0] : value;
    return first === undefined ? undefined : Number(first);
  }

  numbers(name: string): number[] {
    return this.list(name).map(Number);
  }

  /** Also an enum's plain name. */
  text(name: string): string | undefined {
    return this.texts(name)[0];
  }

  texts(name: string): string[] {
    return this.list(name) as string[];
  }

  /** Only its being a JSON object has been checked. */
  object(name: string): Record<string, unknown> {
    return (this.checked[name] ?? {}) as Record<string, unknown>;
  }

  private list(name: string): unknown[] {
    const value = this.checked[name] ?? [];
    return Array.isArray(value) ? value.slice() : [value];
  }
}
