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

t.test("the README's figures are those of docs/performance.md", async (t) => {
  const numbersIn = (text = '') => [...text.matchAll(/\d+([,.]\d+)*/g)].map(([number]) => number);
  const quoted = numbersIn(/^## Figures$(.*?)^## /ms.exec(textOf('README.md'))?.[1]);
  const measured = numbersIn(performance);
  t.not(quoted.length, 0);
  t.same(
    quoted.filter((number) => !measured.includes(number)),
    [],
  );
});
