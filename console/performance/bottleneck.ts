import type { Pipeline, Stats } from '#client';
import { percent, sum } from '../kit/format.js';
import type { Rates } from './history.js';

export interface Verdict {
  side: Stats['bottleneck'];
  title: string;
  advice: string;
}

/** The rules of the stats' own `bottleneck`, over the last seconds in place of the pipeline's whole life. */
function sideOf({ reader, streams }: Stats, now: Rates): Verdict['side'] {
  if (now.calls === 0) {
    if (now.inEngine > 0) return 'engine';
    if (now.unsent > 0 || (streams > 0 && now.ready > 0)) return 'consumer';
    return now.consumerWaited > 0 ? 'producer' : 'none';
  }
  if (reader) {
    if (now.producerBlocked > now.consumerWaited) return 'consumer';
    return now.reading > now.computing ? 'producer' : 'engine';
  }
  if (now.unsent > now.inEngine) return 'consumer';
  return now.inEngine > 1 || now.busy > 0.5 ? 'engine' : 'producer';
}

function engineAdvice({ plan, num_threads }: Pipeline, { stages, reader }: Stats, now: Rates): string {
  const most = Math.max(...now.stages);
  const { nodes = [], op = '' } = stages[now.stages.indexOf(most)] ?? {};
  const where = most > 0 ? `${nodes.join(' + ')} (${op}) takes ${percent(most / sum(now.stages))} of its time. ` : '';
  if (!reader && now.inEngine <= 1) return `${where}Calls come one at a time, so first keep several in flight.`;
  if (num_threads && plan.device === 'cpu') return `${where}Raise num_threads, which is ${num_threads}.`;
  const more = plan.device === 'cpu' ? 'add cores or a GPU' : 'add a GPU';
  return `${where}Make the work smaller, such as by cropping or resizing earlier, or ${more}.`;
}

export function verdictOf(pipeline: Pipeline, stats: Stats, now: Rates): Verdict {
  const side = sideOf(stats, now);
  const say = (title: string, advice: string) => ({ side, title, advice });
  if (side === 'none') return say('Idle', 'No call has come in the last seconds. The bottleneck shows under load.');
  if (side === 'engine') return say('The engine is the bottleneck', engineAdvice(pipeline, stats, now));
  if (side === 'consumer') {
    return say(
      'The consumer is the bottleneck',
      stats.reader
        ? 'Batches are ready before it takes them. That is how training should look: the pipeline keeps up.'
        : 'Answers wait to be read. Read them sooner, make the outputs smaller, or use shared memory on the same host.',
    );
  }
  if (!stats.reader) {
    const waits = `The engine waits for input ${percent(1 - now.busy)} of the time.`;
    return say('The sender is the bottleneck', `${waits} For more, send larger batches or keep several in flight.`);
  }
  const { cpu, gpu } = stats.reader.decoded_frames;
  if (cpu + gpu === 0) {
    const remedy = 'Try faster storage, shards in place of small files, or a higher prefetch_queue_depth.';
    return say('Reading is the bottleneck', `The engine waits for samples. ${remedy}`);
  }
  const remedy = 'Try smaller videos, more key frames in them, or more of the hardware that decodes.';
  return say(
    'Decoding is the bottleneck',
    `The CPU has decoded ${percent(cpu / (cpu + gpu))} of the frames. ${remedy}`,
  );
}
