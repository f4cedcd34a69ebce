// Draws the README's chart from the tables of docs/performance.md, so that each figure is written down once.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { PACKAGE_ROOT } from './setup/launch.js';

export const CHART_PATH = join(PACKAGE_ROOT, 'docs/speed.svg');

/** @type {Record<string, [label: string, section: string, row: string, unit?: string][]>} */
const GROUPS = {
  'NVIDIA H200': [
    ["Baseline JPEG, Python's map", 'NVIDIA H200', '`Client.map`, by shared memory'],
    ['The same by sockets', 'NVIDIA H200', '`Client.map`, by sockets'],
    ["The same by TypeScript's map", 'NVIDIA H200', "| TypeScript's `map` |"],
    ['A web mix of JPEG, PNG and WebP', 'NVIDIA H200', '| `format-web` |'],
    ['WebP alone', 'NVIDIA H200', '| `format-webp` |'],
    ['Training from image files', 'Datasets', '| `readers.file` |'],
    ['The same, through the PyTorch loader', 'Datasets', '| With its defaults'],
    ['ResNet-18 training on the same GPU', 'NVIDIA H200', '| ResNet-18 |'],
    ['ResNet-50 training on the same GPU', 'NVIDIA H200', '| ResNet-50 |'],
    ['Training from WebDataset', 'Datasets', '| `readers.webdataset` |'],
    ['Video, against seven DALI pipelines', 'Video', 'in seven', 'frames'],
  ],
  'Two CPU cores': [
    ["Inference, Python's map", 'Two AMD EPYC', '| `classify` | Python'],
    ["Training, Python's map", 'Two AMD EPYC', '| `train` | Python'],
    ['Video, against two DALI pipelines', 'Video', '| Two EPYC cores |', 'frames'],
  ],
};
const [WIDTH, MARGIN, BARS_AT, BARS_WIDTH, LINE] = [820, 20, 300, 310, 28];

// The chart has a background of its own, since a page's theme need not be the system's.
const STYLE = `
text { font: 14px system-ui, sans-serif; fill: #1f2328 } .bold { font-weight: 600 } .note { fill: #59636e; font-size: 13px }
.card { fill: #fff; stroke: #d1d9e0 } .bar { fill: #2f81f7 } line { stroke: #1f2328; stroke-dasharray: 3 3 }
@media (prefers-color-scheme: dark) {
  text { fill: #f0f6fc } .note { fill: #9198a1 } .card { fill: #0d1117; stroke: #3d444d } line { stroke: #f0f6fc }
}`;

/**
 * The ratio and our rate in the first row with that text. An empty cell repeats the one above it.
 * @param {string} page
 * @param {string} section
 * @param {string} text
 */
function figuresOf(page, section, text) {
  const tables = page
    .split('\n## ')
    .find((part) => part.startsWith(section))
    ?.split('\n\n');
  const lines = tables?.find((table) => table.includes(text))?.split('\n') ?? [];
  const rows = lines.slice(0, lines.findIndex((line) => line.includes(text)) + 1).map((line) => line.split('|'));
  const column = rows[0]?.indexOf(' Ratio ') ?? -1;
  const [ratio, rate] = [column, column - 2].map(
    (at) => rows.findLast((row) => row[at]?.trim())?.[at]?.match(/[\d,.]+/)?.[0],
  );
  if (!ratio || !rate) throw new Error(`docs/performance.md has no ratio in a row with "${text}" under ${section}.`);
  return { ratio, rate };
}

export function drawChart(page = readFileSync(join(PACKAGE_ROOT, 'docs/performance.md'), 'utf8')) {
  const groups = Object.entries(GROUPS).map(([machine, rows]) => ({
    machine,
    bars: rows.map(([label, section, row, unit = 'images']) => ({ label, unit, ...figuresOf(page, section, row) })),
  }));
  const scale = BARS_WIDTH / Math.max(...groups.flatMap(({ bars }) => bars.map(({ ratio }) => Number(ratio))));
  /** @type {(ratio: number) => number} */
  const xOf = (ratio) => Math.round(BARS_AT + ratio * scale);
  const title = 'Throughput, as a multiple of DALI 1.53 in process at its best tuning';
  let y = MARGIN + 14;
  const parts = [`<text class="bold" x="${MARGIN}" y="${y}">${title}</text>`];
  for (const { machine, bars } of groups) {
    const top = (y += LINE + 8);
    parts.push(`<text class="bold" x="${MARGIN}" y="${y}">${machine}</text>`);
    for (const { label, unit, ratio, rate } of bars) {
      const end = xOf(Number(ratio));
      y += LINE;
      parts.push(
        `<text x="${MARGIN}" y="${y}">${label}</text>`,
        `<rect class="bar" x="${BARS_AT}" y="${y - 14}" width="${end - BARS_AT}" height="18" rx="2"/>`,
        `<text x="${end + 8}" y="${y}"><tspan class="bold">${ratio}×</tspan><tspan class="note" dx="8">${rate} ${unit}/s</tspan></text>`,
      );
    }
    parts.push(
      `<text class="note" x="${xOf(1)}" y="${top}" text-anchor="middle">DALI</text>`,
      `<line x1="${xOf(1)}" x2="${xOf(1)}" y1="${top + 6}" y2="${y + 10}"/>`,
    );
  }
  const height = y + MARGIN + 4;
  return `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 ${WIDTH} ${height}" width="${WIDTH}" role="img">
<title>${title}</title>
<style>${STYLE}
</style>
<rect class="card" x="0.5" y="0.5" width="${WIDTH - 1}" height="${height - 1}" rx="6"/>
${parts.join('\n')}
</svg>
`;
}
