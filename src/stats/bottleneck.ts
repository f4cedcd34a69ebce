// What holds a pipeline back, for the stats, `headrace explain` and the console. A browser runs it too.
import type { Stats } from '#client';
import { type Load, loadOver, type Reading, sum } from './load.js';

type Reader = NonNullable<Stats['reader']>;

/** What a remedy depends on. */
interface Setup {
  plan: { device: string };
  num_threads?: number;
}

export interface Verdict {
  side: Stats['bottleneck'];
  title: string;
  /** The evidence and the remedies, a sentence each. */
  sentences: string[];
}

export const percent = (share: number) => (share > 0 && share < 0.005 ? '<1%' : `${Math.round(share * 100)}%`);

export const isReader = ({ op }: { op: string }) => op.includes('readers.');

const areMost = (some: number, all: number) => some > 0 && some >= all / 2;

/** A client that meets an error often stops, so a pipeline that is quiet after a failure is not simply idle. */
const endedBadly = ({ last_failure: failure, samples, failed_samples }: Reading) =>
  failure !== undefined && (failure.is_last_call || (!failure.has_recovered && areMost(failed_samples, samples)));

const mostFail = (load: Load) => areMost(load.failedCalls, load.calls) || areMost(load.failedSamples, load.samples);
const mostAreAway = ({ live, streams }: Reading) => areMost(live?.sources_away ?? 0, streams);

function sideOf(stats: Reading, load: Load): Verdict['side'] {
  const { reader, live, streams } = stats;
  if (mostFail(load) || mostAreAway(stats)) return 'failures';
  if (load.calls === 0) {
    if (load.inEngine > 0) return 'engine';
    if (endedBadly(stats) || load.retries > 0) return 'failures';
    if (load.unsent > 0 || (streams > 0 && load.ready > 0)) return 'consumer';
    return load.consumerWaited > 0 || (live && streams > 0) ? 'producer' : 'none';
  }
  if (reader) {
    if (load.producerBlocked > load.consumerWaited) return 'consumer';
    const outworksEngine = load.busy < 0.5 && load.loading > load.busy;
    return load.reading > load.computing || outworksEngine ? 'producer' : 'engine';
  }
  if (load.dropped > 0 && load.busy <= 0.5) return 'consumer';
  if (load.unsent > load.inEngine) return 'consumer';
  return load.inEngine > 1 || load.busy > 0.5 ? 'engine' : 'producer';
}

/** Nothing can be made smaller before a decoder, so its files must be. */
function lessWorkFor({ op, device }: Stats['stages'][number]): string {
  // The decoders that crop lack it, and it runs on the CPU.
  if (op === 'decoders.image' && device !== 'gpu') return 'Store smaller images or set "reduce_to" on the decoder';
  if (op.startsWith('decoders.image')) return 'Store smaller images';
  if (op.endsWith('decoders.video'))
    return 'Decode fewer frames, or encode the videos smaller and with more key frames';
  if (op === 'decoders.audio')
    return 'Decode less with "duration", or store the sound at the rate that the model takes';
  return op.includes('decoders.') ? 'Store smaller files' : 'Crop or shrink the samples before that step';
}

function remedyFor(stage: Stats['stages'][number], { plan, num_threads }: Setup): string {
  const { op, device } = stage;
  if (op === 'upload') return 'Send encoded files or uint8 rather than floats, or pass inputs through shared memory.';
  if (op === 'download' || op === 'output') {
    return 'Make the output smaller, as float16 or uint8, or take it on the GPU through CUDA IPC.';
  }
  const lessWork = lessWorkFor(stage);
  if (device === 'gpu') return `${lessWork}, or add a GPU or a replica.`;
  if (num_threads) return `${lessWork}, or raise num_threads, which is ${num_threads}.`;
  if (plan.device === 'cpu') return `${lessWork}, or use a GPU, more cores or more replicas.`;
  return `${lessWork}, or give the server more cores, since that step runs on the CPU.`;
}

function slowestStep(setup: Setup, { stages }: Reading, load: Load): string[] {
  const seconds = stages.map((stage, index) => (isReader(stage) ? 0 : (load.stages[index] ?? 0)));
  const most = Math.max(...seconds);
  const stage = stages[seconds.indexOf(most)];
  if (!stage || most <= 0) return [];
  const step = stage.nodes.length > 0 ? `${stage.op} (${stage.nodes.join(', ')})` : stage.op;
  return [`${percent(most / sum(seconds))} of the engine's time goes to ${step}.`, remedyFor(stage, setup)];
}

function ofReader({ stages }: Reading, { decoded_frames: { cpu, gpu } }: Reader): string[] {
  if (cpu + gpu === 0 && !stages.some(({ op }) => op.includes('readers.video'))) {
    const remedy = 'Try faster storage, shards in place of small files, or a higher prefetch_queue_depth.';
    return ['Reading is the bottleneck', 'The engine waits for samples.', remedy];
  }
  return [
    'Decoding video is the bottleneck',
    cpu + gpu > 0 ? `The CPU has decoded ${percent(cpu / (cpu + gpu))} of the frames.` : 'No clip is ready yet.',
    `${cpu >= gpu ? 'Use a GPU with NVDEC or more cores' : 'Add a GPU'}, or encode the videos smaller and with more key frames.`,
  ];
}

function ofLiveMedia(load: Load): string[] {
  if (load.calls === 0)
    return ['The streams give no samples', 'Video waits for a key frame, and sound for a full window.'];
  return [
    'The media sets the pace',
    `The engine waits for it to arrive and be decoded ${percent(1 - load.busy)} of the time.`,
  ];
}

function causeOf({ last_failure: failure }: Reading): string[] {
  return failure ? [`The last error was ${failure.code}: ${failure.detail.replace(/\.?$/, '.')}`] : [];
}

const sourcesAway = ({ live, streams }: Reading) =>
  `The server cannot reach ${live?.sources_away} of ${streams} source${streams > 1 ? 's' : ''}`;

/** What goes wrong without being the headline. */
function lesserTroubles(stats: Reading, load: Load): string[] {
  const { calls, failedCalls, samples, failedSamples } = load;
  const [share, what] = failedCalls > 0 ? [failedCalls / calls, 'calls'] : [failedSamples / samples, 'samples'];
  return [
    ...(stats.live?.sources_away ? [`${sourcesAway(stats)}.`] : []),
    ...(load.dropped > 0 ? ['Live samples were dropped to make way for newer ones.'] : []),
    ...(load.skippedFrames > 0 ? ['Frames were skipped, because they were damaged, late or before a key frame.'] : []),
    ...(share > 0 ? [`${percent(share)} of the ${what} failed.`, ...causeOf(stats)] : []),
  ];
}

function ofFailures(stats: Reading, load: Load): string[] {
  const { calls, failed_calls, samples, failed_samples, last_failure } = stats;
  if (mostAreAway(stats) && !mostFail(load)) {
    return ['Live sources are unreachable', `${sourcesAway(stats)}, and keeps trying to connect.`];
  }
  if (load.calls === 0 && load.retries > 0) {
    const wait = 'Reads from a store or a mount fail, and are being tried again. Check that the files are still there.';
    return ['Storage is failing', wait, ...causeOf(stats)];
  }
  const isOfCalls = load.calls > 0 ? areMost(load.failedCalls, load.calls) : last_failure?.is_last_call;
  const [title, counts] = isOfCalls
    ? [load.calls > 0 ? 'Calls are failing' : 'The last call failed', `${failed_calls} of ${calls} calls`]
    : ['Samples are failing', `${failed_samples} of ${samples} samples`];
  return [title, ...causeOf(stats), `Since the pipeline was loaded, ${counts} have failed.`];
}

function wordsFor(side: Verdict['side'], setup: Setup, stats: Reading, load: Load): string[] {
  switch (side) {
    case 'none':
      return ['The pipeline is idle', 'A bottleneck shows under load.'];
    case 'failures':
      return ofFailures(stats, load);
    case 'consumer':
      if (load.dropped > 0) return ['The consumer is the bottleneck', 'Take the batches sooner, or lower "fps".'];
      return [
        'The consumer is the bottleneck',
        ...(stats.reader
          ? ['Batches are ready before it takes them.', 'That is how training should look: the pipeline keeps up.']
          : ['Responses wait to be read.', 'Read them sooner, make the outputs smaller, or use shared memory.']),
      ];
    case 'producer':
      if (stats.reader) return ofReader(stats, stats.reader);
      if (stats.live) return ofLiveMedia(load);
      return [
        'The sender is the bottleneck',
        `The engine waits for input ${percent(1 - load.busy)} of the time.`,
        'For more throughput, send larger batches or keep several calls in flight.',
        ...(stats.streams > 0 ? ["A stream's client also sends less if it is slow to read its responses."] : []),
      ];
    case 'engine': {
      const hasPauses = !stats.reader && !stats.live && load.inEngine <= 1 && load.busy < 0.95;
      const pauses = `It also waits for input ${percent(1 - load.busy)} of the time, so keep several calls in flight.`;
      return ['The engine is the bottleneck', ...slowestStep(setup, stats, load), ...(hasPauses ? [pauses] : [])];
    }
  }
}

/** By default, over the pipeline's whole life. */
export function verdictOf(setup: Setup, stats: Reading, load = loadOver(undefined, [stats])): Verdict {
  const side = sideOf(stats, load);
  const [title = '', ...sentences] = wordsFor(side, setup, stats, load);
  return { side, title, sentences: side === 'failures' ? sentences : [...sentences, ...lesserTroubles(stats, load)] };
}

export const sentencesOf = ({ title, sentences }: Verdict) => [`${title}.`, ...sentences];
