export { percent } from '../../src/stats/bottleneck.js';
export { sum } from '../../src/stats/load.js';

const NOTHING = '–';

const threeDigits = new Intl.NumberFormat('en', { maximumSignificantDigits: 3 });
const whole = new Intl.NumberFormat('en', { maximumFractionDigits: 0 });

export const count = (value: number) => (Math.abs(value) >= 100 ? whole : threeDigits).format(value);

export const plural = (value: number, noun: string) => `${count(value)} ${noun}${value === 1 ? '' : 's'}`;

export function bytes(value: number): string {
  const power = Math.min(4, Math.floor(Math.log2(Math.max(1, Math.abs(value))) / 10));
  return `${count(value / 1024 ** power)} ${['B', 'KiB', 'MiB', 'GiB', 'TiB'][power] ?? ''}`;
}

const TIME_UNITS = [
  [86_400, 'd'],
  [3600, 'h'],
  [60, 'min'],
  [1, 's'],
  [1e-3, 'ms'],
] as const;

export function duration(seconds: number): string {
  if (seconds === 0) return '0';
  const [size, unit] = TIME_UNITS.find(([least]) => seconds >= least) ?? [1e-6, 'µs'];
  return `${count(seconds / size)} ${unit}`;
}

/** For a figure that may be unknown. */
export const figure = (value: number | null | undefined, format = count) =>
  typeof value === 'number' ? format(value) : NOTHING;

export const rangeOf = ({ minimum, maximum }: { minimum?: number; maximum?: number }) =>
  `${minimum === undefined ? '' : `from ${minimum} `}${maximum === undefined ? '' : `up to ${maximum}`}`;

/** An element of a tensor. */
export const element = (value: number | string) =>
  typeof value === 'string' || Number.isInteger(value) ? String(value) : String(Number(value.toPrecision(4)));

export const clock = (seconds: number, withSeconds = true) =>
  new Date(seconds * 1000).toTimeString().slice(0, withSeconds ? 8 : 5);

/** An error's code as a title, such as "Corrupt image". */
export const inWords = (code: string) => code.charAt(0).toUpperCase() + code.slice(1).replaceAll('_', ' ');

/** JSON on one line, with room to breathe. */
export const inlineJson = (value: unknown) =>
  JSON.stringify(value, null, 1)
    .replace(/(?<=\[)\n *|\n *(?=\])/g, '')
    .replace(/\n */g, ' ');
