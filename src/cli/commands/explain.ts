import { setTimeout as sleep } from 'node:timers/promises';
import type { Client, Pipeline, Stats } from '#client';
import { formatBytes } from '../../errors/wording.js';
import { isReader, percent, sentencesOf, verdictOf } from '../../stats/bottleneck.js';
import { ageOf, follows, loadOver } from '../../stats/load.js';
import { connect, type Context, withServer } from '../context.js';
import { endsCommand, faultOf } from '../failure.js';
import { sendSpec } from '../specs/send.js';
import { orFileHint, specNamedBy } from '../specs/target.js';
import type { ImportOptions } from '../specs/source.js';
import { bar, count, duration, table } from '../layout.js';
import type { Line, Outcome } from '../terminal.js';
import { ownerTable, verdictLines } from './memory.js';
import { listingLines } from './pipelines.js';

const POLL_MS = 250;
/** A reader's waits are booked once a second. */
const LEAST_SECONDS = 1.2;
const MOST_SECONDS = 5;
const ENOUGH_CALLS = 8;

/** Watches the stats for a moment, since their own `bottleneck` counts each idle hour since the pipeline was loaded. */
async function watch(client: Client, pipeline: Pipeline): Promise<{ stats: Stats; advice: string[] }> {
  const began = performance.now();
  const first = await client.stats(pipeline.name);
  if (first.bottleneck === 'none' && first.streams === 0) {
    return { stats: first, advice: ['It has not run since it was loaded. Ask again while it is under load.'] };
  }
  for (const later: Stats[] = []; ;) {
    await sleep(POLL_MS);
    const stats = await client.stats(pipeline.name);
    const isSameRun = follows(later.at(-1) ?? first, stats);
    later.push(stats);
    const seconds = (performance.now() - began) / 1000;
    if (isSameRun && seconds < LEAST_SECONDS) continue;

    const now = verdictOf(pipeline, stats, loadOver(first, later));
    if (!isSameRun || now.side === 'none') {
      const overall = verdictOf(pipeline, stats);
      // Its failures are in the past, or they would be the verdict of the moment too.
      if (isSameRun && overall.side === 'failures') return { stats, advice: ['It is idle now.', ...overall.sentences] };
      const heading = `${isSameRun ? 'It is idle now. ' : ''}Over the ${duration(ageOf(stats))} since it was loaded:`;
      return { stats, advice: [heading, ...sentencesOf(overall)] };
    }
    if (stats.calls - first.calls >= ENOUGH_CALLS || seconds >= MOST_SECONDS) {
      return { stats, advice: [`Over the last ${duration(seconds)}:`, ...sentencesOf(now)] };
    }
  }
}

const TRANSFERS: Record<string, string> = { upload: 'cpu → gpu', download: 'gpu → cpu' };

function planLines({ name, batch_size, plan }: Pipeline, stages: Stats['stages'] = []): Line[] {
  const total = stages.reduce((sum, { seconds }) => sum + seconds, 0);
  const rows = plan.steps.map(({ op, nodes, device }, at) => {
    const seconds = stages[at]?.seconds ?? 0;
    const time = total > 0 ? [duration(seconds), `${bar(seconds / total, 10)} ${percent(seconds / total)}`] : [];
    const step = op.includes('+') ? `fused: ${op.replaceAll('+', ' + ')}` : op;
    return [TRANSFERS[op] ?? device, step, nodes.join(', '), ...time];
  });
  const outputs = plan.outputs.map(({ name, dtype, ragged, concat }) => {
    return `${name} (${dtype ? `${dtype}, ` : ''}${ragged ? 'ragged' : concat ? 'concat' : 'stacked'})`;
  });
  const fused = plan.steps.filter(({ op }) => op.includes('+')).length;
  const transfers = plan.steps.filter(({ op }) => op in TRANSFERS).length;
  return [
    `${name} runs on ${plan.device}, in batches of up to ${batch_size}, ` +
      `with ${count(fused, 'fused step')} and ${count(transfers, 'transfer')}.`,
    '',
    ...table(['DEVICE', 'STEP', 'NODES', ...(total > 0 ? ['TIME', 'SHARE'] : [])], rows),
    '',
    `Outputs: ${outputs.join(', ')}`,
  ];
}

/** `list` gives the pipeline with its files listed. A plan is still worth showing where that fails. */
async function withDataset(pipeline: Pipeline, list: () => Promise<Pipeline>) {
  if (!pipeline.nodes.some(isReader)) return { pipeline, lines: [] };
  try {
    const listed = pipeline.dataset ? pipeline : await list();
    const { dataset } = listed;
    return {
      pipeline: listed,
      lines: dataset ? [`Reads ${count(dataset.files, 'file')}.`, ...listingLines(dataset)] : [],
    };
  } catch (error) {
    if (endsCommand(faultOf(error))) throw error;
    return { pipeline, lines: [`Its files could not be listed. ${faultOf(error).detail}`] };
  }
}

function loadLines(stats: Stats): string[] {
  const { calls, failed_calls, samples, failed_samples, last_failure: failure, streams, seconds, queues, gpus } = stats;
  if (calls === 0) return [];
  const { live } = stats;
  const fed = queues.fed.filter(({ batches }) => batches > 0);
  return [
    `Served: ${count(calls, 'call')} (${failed_calls} failed) of ${count(samples, 'sample')} ` +
      `(${failed_samples} failed), in ${duration(seconds.busy)} of work; ${count(streams, 'open stream')}`,
    ...(failure ? [`Last failure: ${failure.code}, ${duration(failure.seconds_ago)} ago`] : []),
    `Waiting: ${count(queues.engine.calls, 'call')} in the engine, ${count(queues.unsent_answers, 'answer')} for clients` +
      fed.map(({ input, batches }) => `, ${count(batches, 'batch', 'batches')} fed to ${input}`).join(''),
    ...(live
      ? [
          `Live: ${count(live.dropped, 'sample')} dropped, ${count(live.skipped, 'frame')} skipped, ` +
            `${count(live.reconnects, 'reconnect')}. The times above leave out the decoding of the media`,
        ]
      : []),
    ...gpus.map(
      (gpu) => `GPU ${gpu.index}: cores ${percent(gpu.compute)} busy, video engines ${percent(gpu.decoders)}`,
    ),
  ];
}

/** Undefined without an admin token. */
async function memoryOf(client: Client, name: string) {
  try {
    const [{ owners, recent_peaks: peaks }, leaks] = await Promise.all([client.memory(), client.leaks()]);
    const isOwn = ({ pipeline }: { pipeline: string }) => pipeline === name;
    return { owners: owners.filter(isOwn), recent_peak_bytes: peaks.find(isOwn)?.bytes ?? 0, leaks };
  } catch (error) {
    if (faultOf(error).code === 'forbidden') return undefined;
    throw error;
  }
}

function memoryLines(memory: Awaited<ReturnType<typeof memoryOf>>): Line[] {
  if (!memory) return ['With an admin token, this also shows its memory and any leak.'];
  const { owners, recent_peak_bytes: peak, leaks } = memory;
  const held = formatBytes(owners.reduce((sum, { bytes }) => sum + bytes, 0));
  return [
    `It holds ${held} of pool memory, and held up to ${formatBytes(peak)} in the last minute or two.`,
    ...(owners.length > 0 ? ownerTable(owners) : []),
    ...verdictLines(leaks),
  ];
}

export async function explain(context: Context, target: string, options: ImportOptions): Promise<Outcome> {
  const source = await specNamedBy(target, context.host, options);
  if (source) {
    return withServer(context, undefined, async (client, signal) => {
      const rehearse = async (listsFiles: boolean) =>
        (await sendSpec(client, source, { ...options, dryRun: true, listsFiles, signal })).pipeline;
      const { pipeline, lines } = await withDataset(await rehearse(false), () => rehearse(true));
      return { document: { pipeline }, lines: [...planLines(pipeline), ...lines] };
    });
  }
  const client = await connect(context);
  const { pipeline, lines } = await withDataset(await orFileHint(target, client.get(target)), () =>
    client.build(target),
  );
  context.terminal.status('Watching…');
  const [{ stats, advice }, memory] = await Promise.all([watch(client, pipeline), memoryOf(client, target)]);
  return {
    document: { pipeline, stats, advice: advice.join(' '), ...memory },
    lines: [
      ...planLines(pipeline, stats.stages),
      ...lines,
      ...loadLines(stats),
      '',
      ...advice,
      '',
      ...memoryLines(memory),
    ],
  };
}
