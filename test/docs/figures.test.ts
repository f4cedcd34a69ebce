import { readFileSync } from 'node:fs';
import t from 'tap';
import { CHART_PATH, drawChart } from '../../scripts/chart.js';
import { pages } from './pages.js';

const textOf = (path: string) => pages.find((page) => page.path === path)?.text ?? '';
const performance = textOf('docs/performance.md');

t.test("the README's chart is current", async (t) => {
  t.ok(readFileSync(CHART_PATH, 'utf8') === drawChart(), 'it is what "npm run generate" draws');
  t.throws(() => drawChart(performance.replaceAll('`readers.file`', 'files')), /no ratio in a row/);
});

/** The numbers in the row of docs/performance.md that begins so. */
function measured(row: string): number[] {
  const cells = performance.split('\n').find((line) => line.startsWith(`| ${row} |`));
  if (!cells) throw new Error(`docs/performance.md has no row "${row}".`);
  return [...cells.slice(row.length + 3).matchAll(/−?\d+(\.\d+)?/g)].map(([text]) => Number(text.replace('−', '-')));
}

t.test("each of the README's figures follows from the row that measures it", async (t) => {
  const figures = /^## Figures$(.*?)^## /ms.exec(textOf('README.md'))?.[1] ?? '';
  const claim = (pattern: RegExp) => pattern.exec(figures)?.[1] ?? `nothing like ${pattern}`;

  t.match(performance, `of about ${claim(/images are (\S+)-megapixel/)} megapixel`);
  t.match(performance, `With ${claim(/list of (\S+) videos gives its first batch/)} clips`);
  t.equal(measured('From `PUT` to the first batch')[0], Number(claim(/first batch in about (\S+) s/)));
  const poolGrowth = Math.max(...measured('1,000,000 small frames over WebSocket: pool growth'));
  t.equal(poolGrowth, Number(claim(/Over a million calls, the pools grow by (\S+) bytes/)));
  t.ok(
    Math.max(...measured('RSS slope, bytes an iteration')) < Number(claim(/RSS by under (\S+) byte/)),
    'RSS is flat',
  );
});
