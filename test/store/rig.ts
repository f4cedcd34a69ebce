import { chain } from '../support/inputs.js';

/** A spec whose answer tells which version ran. */
export const adding = (amount: number, fields: object = {}) => chain([['math.add', {}, amount]], fields);

export const amountIn = (spec: object) => (spec as { nodes?: { inputs?: unknown[] }[] }).nodes?.[1]?.inputs?.[1];

export const storedText = (spec: object, format = 1) => JSON.stringify({ format, spec });
