import { dirname, join } from 'node:path';
import { loadAddon, startEngine } from '../../src/addon/load.js';
import { tableOf } from '../../src/addon/sample-table.js';
import type { Addon, GraphNode } from '../../src/addon/types.js';
import type { JsHeap } from '../../src/base/js-heap.js';
import { MemoryMonitor, INTERVAL_ITERATIONS } from '../../src/memory/monitor.js';

const IN_FLIGHT = 8;

/** The engine with the `testing.*` operators, which lies beside the release build. */
export const testingAddonPath = () =>
  join(dirname(process.env.HEADRACE_ADDON ?? 'build/Release/headrace.node'), 'headrace-testing.node');

export const loadTestingAddon = (): Addon => loadAddon(testingAddonPath());

/** A real engine under a monitor whose clock the test moves. */
export class Rig {
  readonly addon: Addon;
  readonly monitor: MemoryMonitor;
  /** What the monitor takes for other threads. */
  readonly heaps: JsHeap[] = [];
  #now = 0;

  constructor(addon: Addon, idleReleaseMs = 0) {
    const hostMemoryLimit = 2 ** 30;
    startEngine(addon, {
      device: 'cpu',
      hostMemoryLimit,
      gpuMemoryLimit: 0,
      threads: 2,
      maxPixels: 2 ** 24,
      videoDeadlineSeconds: 120,
      maxOutputBytes: 2 ** 28,
    });
    this.addon = addon;
    const threads = { heaps: () => this.heaps, stopIdle: () => Promise.resolve() };
    this.monitor = new MemoryMonitor(addon, { idleReleaseMs, hostMemoryLimit, threads, now: () => this.#now });
  }

  /** A pipeline of one operator, whose node is named `step`. */
  pipeline(name: string, op: string, args: GraphNode['args']): number {
    const device = 'cpu';
    return this.addon.createPipeline({
      name,
      batchSize: 1,
      device,
      seed: 0n,
      onError: 'fail',
      threads: 0,
      nodes: [
        { id: 'x', op: 'external_source', device, inputs: [], args: {} },
        { id: 'step', op, device, inputs: [{ node: 0, output: 0 }], args },
      ],
      outputs: [{ name: 'out', from: { node: 1, output: 0 }, ragged: false }],
    });
  }

  async run(pipeline: number, times: number, sampleBytes = 64): Promise<void> {
    const caller = this.addon.openCaller();
    const sample = { dtype: 'uint8' as const, shape: [sampleBytes], data: new Uint8Array(sampleBytes) };
    let started = 0;
    const lane = async () => {
      while (started++ < times)
        this.addon.releaseLease((await this.addon.run(pipeline, { caller, inputs: tableOf([[sample]]) })).lease);
    };
    await Promise.all(Array.from({ length: IN_FLIGHT }, lane));
    this.addon.closeCaller(caller);
  }

  async pass(milliseconds: number): Promise<void> {
    this.#now += milliseconds;
    await this.monitor.tick();
  }

  /** One interval of the leak report: enough iterations, and a minute. */
  async interval(pipeline: number): Promise<void> {
    await this.run(pipeline, INTERVAL_ITERATIONS);
    await this.pass(60_000);
  }
}
