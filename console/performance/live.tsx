import type { Stats } from '#client';
import { Chart } from '../kit/chart.js';
import { bytes, count, percent, plural } from '../kit/format.js';
import { Tile } from '../kit/parts.js';
import { type History, lineOf, timesOf } from './history.js';

/** The streams of a pipeline with a live input, all together. */
export function LiveStreams({ live, history }: { live: NonNullable<Stats['live']>; history: History }) {
  const { cpu, gpu } = live.decoded_frames;
  const times = timesOf(history);
  return (
    <>
      <div class="tiles">
        <Tile
          label="Live streams"
          value={count(history.stats.streams)}
          note={`${plural(live.sources_away, 'source')} unreachable, ${plural(live.reconnects, 'reconnect')}`}
        />
        <Tile
          label="Frames decoded"
          value={count(cpu + gpu)}
          note={`${percent(gpu / (cpu + gpu || 1))} on a GPU, from ${bytes(live.bytes)}`}
        />
        <Tile label="Samples dropped" value={count(live.dropped)} note="to make way for newer ones" />
        <Tile label="Frames skipped" value={count(live.skipped)} note="damaged, late or before a key frame" />
      </div>
      <div class="split even">
        <Chart
          title="Incoming media"
          times={times}
          format={bytes}
          isBytes
          series={[lineOf(history, 'Bytes/s', 'mediaBytes')]}
        />
        <Chart
          title="Lost media"
          times={times}
          format={count}
          series={[
            lineOf(history, 'Samples dropped/s', 'dropped', 3),
            lineOf(history, 'Frames skipped/s', 'skippedFrames', 1),
          ]}
        />
      </div>
    </>
  );
}
