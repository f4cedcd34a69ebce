import type { MemoryReport } from '../addon/types.js';

const PERIOD_SECONDS = 60;
/** Pipelines may come and go by the thousand, and their names must not pile up here. */
const MAX_PIPELINES = 1024;

/** The most that each pipeline has held at once, in this minute and the one before. A scrape therefore misses none. */
export class RecentPeaks {
  private earlier = new Map<string, number>();
  private present = new Map<string, number>();
  private period = 0;

  observe(marks: MemoryReport['highWater'], seconds: number): void {
    const period = Math.floor(seconds / PERIOD_SECONDS);
    if (period !== this.period) [this.earlier, this.present] = [this.present, new Map<string, number>()];
    this.period = period;
    for (const { pipeline, bytes } of marks) {
      const known = this.present.get(pipeline);
      if (known !== undefined || this.present.size < MAX_PIPELINES)
        this.present.set(pipeline, Math.max(known ?? 0, bytes));
    }
  }

  /** The largest first. */
  view(): MemoryReport['highWater'] {
    const { earlier, present } = this;
    return [...new Set([...earlier.keys(), ...present.keys()])]
      .map((pipeline) => ({ pipeline, bytes: Math.max(earlier.get(pipeline) ?? 0, present.get(pipeline) ?? 0) }))
      .sort((a, b) => b.bytes - a.bytes);
  }
}
