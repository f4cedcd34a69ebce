import type { ArgumentSchema, DType } from '../../addon/types.js';

// DALI stores an enum as its number, which is its position here.
export const DATA_TYPES: readonly DType[] = [
  ...(['uint8', 'uint16', 'uint32', 'uint64', 'int8', 'int16', 'int32', 'int64'] as const),
  ...(['float16', 'float32', 'float64', 'bool'] as const),
];
const IMAGE_TYPES = ['rgb', 'bgr', 'gray', 'ycbcr', 'any_data'];
const FILTERS = ['nearest', 'linear', 'cubic', 'lanczos3', 'triangular', 'gaussian'];

/** As a `dtype`, it asks for the default. */
export const NO_TYPE = -1;

/** The word for a number, in whichever of DALI's enums the argument takes. */
export function enumWord({ values = [] }: ArgumentSchema, number: number): string | number {
  const takes = (word: string) => values.some(({ name }) => name === word);
  return [DATA_TYPES, IMAGE_TYPES, FILTERS].find((words) => words.some(takes))?.[number] ?? number;
}
