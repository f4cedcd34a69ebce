import { useEffect, useRef, useState } from 'preact/hooks';
import uPlot from 'uplot';
import { clock, figure } from './format.js';
import { Card, useWidth } from './parts.js';

const HEIGHT = 176;
export const COLOURS = 7;
const LEAST_SECONDS = 60;
const POWERS_OF_TWO = Array.from({ length: 50 }, (_, power) => 2 ** power);

export interface Series {
  label: string;
  values: (number | null)[];
  /** Its place in the palette; by default its place in the list. */
  colour?: number;
  dashed?: boolean;
  /** The present value, for a line whose points are the peaks of their steps. */
  now?: number;
}

interface Props {
  title: string;
  note?: string;
  /** In seconds since 1970. */
  times: number[];
  series: Series[];
  format: (value: number) => string;
  isBytes?: boolean;
}

const colourOf = ({ colour }: Series, index: number) => `--series-${(colour ?? index) % COLOURS}`;
/** Looked up at each drawing, since a canvas does not follow the colour scheme. */
const themed =
  (name: string, alpha = '') =>
  () =>
    getComputedStyle(document.body).getPropertyValue(name).trim() + alpha;

/** No line reaches them, as with the latency of a rare call. */
function lonePoints({ data }: uPlot, series: number): number[] {
  const values = Array.from(data[series] ?? [], (value) => typeof value === 'number');
  return values.flatMap((has, index) => (has && !values[index - 1] && !values[index + 1] ? index : []));
}

function optionsOf(
  { series, format, isBytes }: Props,
  width: number,
  onPoint: (index?: number) => void,
): uPlot.Options {
  const axis = { stroke: themed('--faint'), font: '11px system-ui, sans-serif', ticks: { show: false } };
  return {
    width,
    height: HEIGHT,
    padding: [10, 20, 0, 0],
    legend: { show: false },
    cursor: { y: false, drag: { x: false, y: false } },
    scales: {
      x: { range: (_, first, last) => [Math.min(first, last - LEAST_SECONDS), last] },
      y: { range: (_, __, top) => [0, top > 0 ? top * 1.12 : isBytes ? 2 ** 20 : 1] },
    },
    axes: [
      {
        ...axis,
        size: 26,
        space: 84,
        grid: { show: false },
        values: (_, at, __, ___, step) => at.map((time) => clock(time, step < 60)),
      },
      {
        ...axis,
        size: 66,
        space: 32,
        grid: { stroke: themed('--line'), width: 1 },
        ...(isBytes && { incrs: POWERS_OF_TWO }),
        values: (_, at) => at.map((value) => (value === 0 ? '0' : format(value))),
      },
    ],
    series: [
      {},
      ...series.map((each, index) => ({
        stroke: themed(colourOf(each, index)),
        fill: index === 0 ? themed(colourOf(each, index), '14') : undefined,
        dash: each.dashed ? [4, 4] : undefined,
        width: 1.5,
        points: { show: true, size: 4, fill: themed(colourOf(each, index)), filter: lonePoints },
      })),
    ],
    hooks: { setCursor: [({ cursor }) => onPoint(cursor.idx ?? undefined)] },
  };
}

/** Lines over time. The legend has the latest values, or those under the pointer. */
export function Chart(props: Props) {
  const { title, note, times, series, format } = props;
  const [holder, width] = useWidth();
  const plot = useRef<uPlot | undefined>(undefined);
  const [pointed, setPointed] = useState<number>();
  const data: uPlot.AlignedData = [times, ...series.map(({ values }) => values)];

  useEffect(() => {
    if (width === 0 || !holder.current) return;
    const made = (plot.current = new uPlot(optionsOf(props, width, setPointed), data, holder.current));
    const scheme = matchMedia('(prefers-color-scheme: dark)');
    scheme.onchange = () => made.redraw();
    return () => {
      scheme.onchange = null;
      made.destroy();
      plot.current = undefined;
    };
  }, [width, series.map(({ label }) => label).join()]);
  useEffect(() => plot.current?.setData(data), [times]);

  const time = pointed === undefined ? undefined : times[pointed];
  return (
    <Card title={title} aside={<small>{time === undefined ? note : clock(time)}</small>}>
      <div class="plot" ref={holder} role="img" aria-label={`${title} over time`} />
      <ul class="legend">
        {series.map((each, index) => {
          const { values, now } = each;
          const shown = (value?: number | null) => <b>{figure(value, format)}</b>;
          const peak = pointed === undefined ? Math.max(0, ...values.map(Number)) : values[pointed];
          return (
            <li>
              <i class={each.dashed ? 'dashed' : undefined} style={{ color: `var(${colourOf(each, index)})` }} />
              <span>{each.label}</span>{' '}
              {now === undefined
                ? shown(values.at(pointed ?? -1))
                : [pointed === undefined && [shown(now), ' now, '], shown(peak), ' at peak']}
            </li>
          );
        })}
      </ul>
    </Card>
  );
}
