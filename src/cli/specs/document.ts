/** One spec in a text. */
export interface Document {
  value: unknown;
  /** Where the text has this path, or as much of it as there is. */
  offsetOf(path: string[]): number;
}

export class TextError extends Error {
  constructor(
    message: string,
    readonly offset: number,
  ) {
    super(message);
  }
}

export const duplicateKey = (key: string, offset: number) =>
  new TextError(`${JSON.stringify(key)} is given twice. Remove one.`, offset);

/** JSON would carry it as null, which means "not given". */
export const notFinite = (offset: number) => new TextError('A number must be finite.', offset);
