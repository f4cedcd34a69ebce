// Figures and tables as text.
import { printable } from '#printable';
import type { Line } from './terminal.js';

export const count = (number: number, noun: string, plural = `${noun}s`) =>
  `${number.toLocaleString('en-US')} ${number === 1 ? noun : plural}`;

export function duration(seconds: number): string {
  if (seconds < 1) return `${Number((seconds * 1000).toFixed(seconds < 0.1 ? 1 : 0))} ms`;
  if (seconds < 120) return `${seconds.toFixed(1)} s`;
  return seconds < 7200 ? `${Math.round(seconds / 60)} min` : `${Math.round(seconds / 3600)} h`;
}

export const bar = (share: number, width: number) => '█'.repeat(Math.round(share * width)).padEnd(width, '░');

/** Pads each column to its widest cell, as that will be shown. */
export function aligned(rows: (string | number)[][]): string[] {
  const cells = rows.map((row) => row.map((cell) => printable(String(cell))));
  const widths: number[] = [];
  for (const row of cells) row.forEach((cell, at) => (widths[at] = Math.max(widths[at] ?? 0, cell.length)));
  return cells.map((row) =>
    row
      .map((cell, at) => cell.padEnd(widths[at] ?? 0))
      .join('  ')
      .trimEnd(),
  );
}

export function table(header: string[], rows: (string | number)[][]): Line[] {
  const [text = '', ...body] = aligned([header, ...rows]);
  return [{ text, tone: 'bold' }, ...body];
}
