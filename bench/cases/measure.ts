// Times the cases on our server and in DALI, and checks what both give.
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { z } from 'zod';
import { cpuCount } from '#src/settings/system-limits.js';
import { type Dali, runDali } from '../benchmark/dali.js';
import type { Settings } from '../benchmark/settings.js';
import { photosIn } from '../benchmark/workloads.js';
import { benchFile, runPython } from '../support/python.js';
import { Server } from '../support/server.js';
import type { Device, Spec } from '../support/spec.js';
import { difference, type Tensor } from '../support/tensors.js';
import { readBatches } from '../transports/reader-stream.js';
import { type Case, OPERAND, PLAIN_COPY, specOf, specsOf } from './catalogue.js';

export interface CaseResult {
  case: string;
  batch_size: number;
  samples_per_second: number;
  streams: number;
  cores: number;
  /** For an operator: its own time for a sample, and the time that a plain copy of as many bytes takes. */
  floor?: { microseconds: number; floor_microseconds: number };
  same_as_cpu: boolean;
  /** `off_by` is the mean difference of the outputs, as a share of their mean magnitude. */
  dali?: { best: number; tried: Record<string, number>; off_by: number };
  ok: boolean;
}

const LARGEST_CPU_BATCH = 16;
/** A larger batch of float32 results would be split between launches, which would each count the other's time. */
const BATCH_OF_ONE_LAUNCH = 16;
const [DEPTH, SLOTS] = [4, 6];
/** Of the timed seconds, here and in dali/measure.py. Pools grow for several batches more than there are slots. */
const WARM_UP_SHARE = 0.5;
/** nvJPEG upsamples colour differently from libjpeg-turbo, which comes to as much as 2 levels. */
const MOST_OFF_DALI = { decoded: 0.04, other: 0.01 };
/** The web mix has every format among so many files. */
const CHECKED_SAMPLES = { decoded: 25, other: 2 };

/** Each of a batch's outputs is aligned in its slot. */
const SLOT_MARGIN = 4096;
const outputsSchema = z.array(z.object({ name: z.string() }));

class CaseBench {
  readonly #server: Server;
  readonly #folder: string;
  readonly #device: Device;
  readonly #seconds: number;
  readonly #python: string;
  #copySecondsPerByte: number | undefined;

  constructor(server: Server, folder: string, device: Device, { seconds, python }: Settings) {
    [this.#server, this.#folder, this.#device, this.#seconds, this.#python] = [server, folder, device, seconds, python];
  }

  async #with<T>(spec: Spec, work: () => Promise<T>): Promise<T> {
    await this.#server.put(spec);
    try {
      return await work();
    } finally {
      await this.#server.destroy(spec);
      await this.#server.emptyGpu();
    }
  }

  #firstBatch(spec: Spec): Promise<Tensor[]> {
    return this.#with(spec, async () => {
      for await (const batch of readBatches(this.#server.origin, spec, { credit: 1 }))
        return outputsSchema.parse(spec.outputs).map(({ name }) => batch.tensor(name));
      throw new Error(`${spec.name} gave no batch`);
    });
  }

  /** An endless stream whose outputs stay on the device. */
  #stream(spec: Spec, sampleBytes: number, credit: number) {
    const memory = this.#device === 'gpu' ? 'cuda' : 'shared';
    const slots = { bytes: spec.batch_size * sampleBytes + SLOT_MARGIN, memory, python: 'python3' } as const;
    return readBatches(this.#server.origin, spec, { query: { epochs: 0 }, credit, slots });
  }

  /** The clock starts after the warm-up, once every stream has been through its slots, so no batch is saved up before it. */
  #rate(spec: Spec, sampleBytes: number, streams: number) {
    const seen = Array.from({ length: streams }, () => 0);
    let start: { time: number; cpuSeconds: number } | undefined;
    let figure: { samples_per_second: number; streams: number; cores: number } | undefined;
    let [samples, warmAt] = [0, Infinity];
    const read = async (stream: number) => {
      for await (const { keys } of this.#stream(spec, sampleBytes, SLOTS)) {
        if (figure) return;
        seen[stream] = (seen[stream] ?? 0) + 1;
        if (!start) {
          warmAt = Math.min(warmAt, performance.now() + 1000 * WARM_UP_SHARE * this.#seconds);
          if (Math.min(...seen) > SLOTS && performance.now() >= warmAt)
            start = { time: performance.now(), cpuSeconds: this.#server.cpuSeconds() };
          continue;
        }
        samples += keys.length;
        const seconds = (performance.now() - start.time) / 1000;
        // Batches finish in bursts, which a short count would catch whole or not at all.
        if (seconds < this.#seconds || samples < 2 * SLOTS * streams * spec.batch_size) continue;
        const cores = (this.#server.cpuSeconds() - start.cpuSeconds) / seconds;
        figure = { samples_per_second: samples / seconds, streams, cores };
        return;
      }
    };
    return this.#with({ ...spec, prefetch_queue_depth: DEPTH }, async () => {
      await Promise.all(seen.map((_, stream) => read(stream)));
      if (!figure) throw new Error('an endless stream ended');
      return figure;
    });
  }

  /** The least seconds a sample of the steps after the operand, over batches that each have the device alone. */
  #ownSeconds(chosen: Case, sampleBytes: number): Promise<number> {
    const BATCHES = 12;
    const spec = { ...specOf(chosen, this.#folder, BATCH_OF_ONE_LAUNCH), prefetch_queue_depth: 1 };
    return this.#with(spec, async () => {
      const stream = this.#stream(spec, sampleBytes, 1);
      const totals: number[] = [];
      while (totals.length < BATCHES && !(await stream.next()).done) {
        const { stages } = await this.#server.stats(spec);
        const own = stages.slice(stages.findLastIndex(({ nodes }) => nodes.includes(OPERAND.id)) + 1, -1);
        totals.push(own.reduce((sum, { seconds }) => sum + seconds, 0));
      }
      await stream.return(undefined);
      return Math.min(...totals.slice(1).map((total, before) => total - (totals[before] ?? 0))) / spec.batch_size;
    });
  }

  async #floor(chosen: Case, sampleBytes: number): Promise<CaseResult['floor']> {
    if (!chosen.steps.slice(0, -1).some(({ id }) => id === OPERAND.id)) return undefined;
    this.#copySecondsPerByte ??= (await this.#ownSeconds(PLAIN_COPY, OPERAND.bytes)) / (2 * OPERAND.bytes);
    return {
      microseconds: 1e6 * (await this.#ownSeconds(chosen, sampleBytes)),
      floor_microseconds: 1e6 * (OPERAND.bytes + sampleBytes) * this.#copySecondsPerByte,
    };
  }

  async #inDali({ python }: Dali, { script }: Case, spec: Spec, reference: Spec): Promise<CaseResult['dali']> {
    const [file, output] = [join(this.#folder, 'dali-job.json'), join(this.#folder, 'dali-output')];
    const host = { gpu: this.#device === 'gpu', cores: cpuCount(), seconds: this.#seconds };
    writeFileSync(file, JSON.stringify({ spec, reference_spec: reference, output_file: output, ...host }));
    const [ours] = await this.#firstBatch(reference);
    const args = script
      ? [benchFile('dali/measure_training.py'), file, script, this.#folder]
      : [benchFile('dali/measure_case.py'), file];
    const { best, tried, output: theirs } = runDali(python, args);
    if (!ours || !theirs) throw new Error('there is no output to compare');
    const magnitude = difference(theirs, { ...theirs, data: new Uint8Array(theirs.data.length) }).mean;
    return { best, tried, off_by: difference(ours, theirs).mean / magnitude };
  }

  async measure(chosen: Case, peer: Dali | undefined): Promise<CaseResult> {
    const { drawn, steady } = specsOf(chosen, this.#folder, this.#python);
    const kind = drawn.nodes.some(({ op }) => op.startsWith('decoders.image')) ? 'decoded' : 'other';
    const checked = { ...drawn, batch_size: CHECKED_SAMPLES[kind] };
    const bytesOf = async (spec: Spec) => Buffer.concat((await this.#firstBatch(spec)).map(({ data }) => data));
    const [output, onCpu] = [await bytesOf(checked), await bytesOf({ ...checked, device: 'cpu' })];
    const sameAsCpu = output.equals(onCpu);
    const sampleBytes = output.length / checked.batch_size;

    const spec = {
      ...drawn,
      batch_size: Math.min(chosen.batch, this.#device === 'gpu' ? Infinity : LARGEST_CPU_BATCH),
    };
    const one = await this.#rate(spec, sampleBytes, 1);
    const two = this.#device === 'gpu' ? await this.#rate(spec, sampleBytes, 2) : one;
    const floor = await this.#floor(chosen, sampleBytes);
    const dali = peer && (await this.#inDali(peer, chosen, spec, { ...steady, batch_size: checked.batch_size }));
    return {
      case: chosen.name,
      batch_size: spec.batch_size,
      ...(two.samples_per_second > one.samples_per_second ? two : one),
      floor,
      same_as_cpu: sameAsCpu,
      dali,
      ok: sameAsCpu && (!dali || dali.off_by <= MOST_OFF_DALI[kind]),
    };
  }
}

function formatCase({ case: name, samples_per_second: rate, cores, floor, dali, ...result }: CaseResult): string {
  const whole = (value: number) => value.toFixed(0).padStart(7);
  const distance = floor && (floor.microseconds / floor.floor_microseconds).toFixed(1);
  return [
    `${name.padEnd(19)}${whole(rate)}/s`,
    dali && `DALI ${whole(dali.best)}/s ${(rate / dali.best).toFixed(2).padStart(6)}×`,
    `${cores.toFixed(1).padStart(4)} cores`,
    !result.ok && 'WRONG:',
    result.same_as_cpu ? 'same as cpu' : 'not the same as cpu',
    dali && `off dali by ${(100 * dali.off_by).toFixed(2)}%`,
    floor && `${floor.microseconds.toFixed(1)} µs, ${distance}× the floor`,
  ]
    .filter(Boolean)
    .join('  ');
}

/** Makes the inputs in a temporary folder, and prints a line for each case as it ends. */
export async function measureCases(
  cases: Case[],
  { settings, device, dali }: { settings: Settings; device: Device; dali: Dali | undefined },
  print: (line: string) => void,
): Promise<CaseResult[]> {
  const folder = mkdtempSync(join(tmpdir(), 'headrace-cases-'));
  try {
    const job = join(folder, 'inputs.json');
    const sets = [...new Set(cases.map(({ inputs }) => inputs))];
    writeFileSync(job, JSON.stringify({ photos: photosIn(settings.photoFolder), folder, sets }));
    runPython(settings.python, [benchFile('cases/make_inputs.py'), job]);
    const measureAll = async (server: Server) => {
      const bench = new CaseBench(server, folder, device, settings);
      const results: CaseResult[] = [];
      for (const chosen of cases) {
        const result = await bench.measure(chosen, dali);
        print(formatCase(result));
        results.push(result);
      }
      return results;
    };
    return await Server.with(device, measureAll, folder);
  } finally {
    rmSync(folder, { recursive: true });
  }
}
