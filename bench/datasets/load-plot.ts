import type { Load } from './gpu-load.js';

const [WIDTH, HEIGHT] = [720, 320];
const [LEFT, RIGHT, TOP, BOTTOM] = [48, 630, 44, 272];
/** These have enough contrast on white and on black, so the picture needs no background. */
const INK = '#7a7f87';
const SERIES = [
  { part: 'decoders', name: 'Decoders', colour: '#2f81d6', dashes: 'none' },
  { part: 'compute', name: 'Compute', colour: '#d0671c', dashes: '6 3' },
] as const;
const LINE_HEIGHT = 16;

const text = (x: number, y: number, words: string, attributes = '') =>
  `<text x="${x.toFixed(0)}" y="${y.toFixed(0)}" ${attributes}>${words.replace(/[&<]/g, (sign) => `&#${sign.charCodeAt(0)};`)}</text>`;

/** An SVG of both utilizations over time, on one axis. */
export function plotLoad(title: string, samples: Load[]): string {
  const last = samples.at(-1);
  if (!last) throw new Error('there are no samples to plot');
  const length = Math.max(1, Math.ceil(last.seconds));
  const xOf = (seconds: number) => LEFT + ((RIGHT - LEFT) * seconds) / length;
  const yOf = (share: number) => BOTTOM - (BOTTOM - TOP) * share;

  const grid = [0, 0.25, 0.5, 0.75, 1].flatMap((share) => [
    `<path d="M${LEFT} ${yOf(share)}H${RIGHT}" stroke="${INK}" stroke-opacity="0.3"/>`,
    text(LEFT - 6, yOf(share) + 4, `${100 * share}%`, 'text-anchor="end"'),
  ]);
  const ticks = Array.from({ length: length + 1 }, (_, second) => second)
    .filter((second) => second % Math.ceil(length / 8) === 0)
    .map((second) => text(xOf(second), BOTTOM + 18, `${second}`, 'text-anchor="middle"'));
  const middle = yOf((last.decoders + last.compute) / 2);
  const upper = last.decoders > last.compute ? 'decoders' : 'compute';
  const lines = SERIES.flatMap(({ part, name, colour, dashes }) => {
    const points = samples.map((sample) => `${xOf(sample.seconds).toFixed(1)},${yOf(sample[part]).toFixed(1)}`);
    // Each name stands at its line's end, moved aside if the other is there.
    const y =
      part === upper
        ? Math.min(yOf(last[part]), middle - LINE_HEIGHT / 2)
        : Math.max(yOf(last[part]), middle + LINE_HEIGHT / 2);
    return [
      `<polyline points="${points.join(' ')}" fill="none" stroke="${colour}" stroke-width="2" stroke-dasharray="${dashes}"/>`,
      text(RIGHT + 8, y + 4, name, `fill="${colour}" font-weight="bold"`),
    ];
  });
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 ${WIDTH} ${HEIGHT}" font-family="sans-serif" font-size="13" fill="${INK}">`,
    text(LEFT, 20, title, 'font-weight="bold"'),
    ...grid,
    ...ticks,
    text((LEFT + RIGHT) / 2, HEIGHT - 10, 'Seconds', 'text-anchor="middle"'),
    ...lines,
    '</svg>\n',
  ].join('\n');
}
