import type { Gauge } from './gauges.js';
import { type Growth, measureGrowth } from './growth.js';
import { FloorHistory } from './history.js';
import type { TrendView, Verdict } from './schemas.js';

function verdictOf(growth: Growth | undefined, gauge: Gauge): Verdict {
  if (!growth) return 'too_early';
  if (!growth.sustained) return 'clean';
  return growth.bytesPerIteration * growth.iterations > gauge.noiseBytes ? 'leaking' : 'too_early';
}

function secondsUntilLimit({ bytesPerIteration, iterations, seconds }: Growth, gauge: Gauge): number {
  return Math.round((Math.max(0, gauge.headroomBytes) * seconds) / (bytesPerIteration * iterations));
}

/** Keeps each gauge's history, and judges it. */
export class Trends {
  readonly #histories = new Map<string, FloorHistory>();

  observe(gauges: readonly Gauge[], iterations: number, seconds: number): void {
    for (const { name, bytes } of gauges) {
      const history = this.#histories.get(name) ?? new FloorHistory();
      this.#histories.set(name, history);
      history.observe({ iterations, seconds, bytes });
    }
  }

  restart(): void {
    this.#histories.clear();
  }

  closeWindow(): void {
    for (const history of this.#histories.values()) history.closeWindow();
  }

  judge(gauge: Gauge): TrendView {
    const growths = (this.#histories.get(gauge.name)?.tiers ?? []).flatMap((points) => measureGrowth(points) ?? []);
    // A fine tier shows a leak that began lately, and a coarse one a leak that is small beside the noise.
    const growth = growths.find((each) => verdictOf(each, gauge) === 'leaking') ?? growths.at(-1);
    const verdict = verdictOf(growth, gauge);
    return {
      name: gauge.name,
      verdict,
      bytes: gauge.bytes,
      bytes_per_iteration: growth ? Math.round(growth.bytesPerIteration * 100) / 100 : null,
      seconds_until_limit: growth && verdict === 'leaking' ? secondsUntilLimit(growth, gauge) : null,
      observed_iterations: growth?.iterations ?? 0,
      observed_seconds: Math.round(growth?.seconds ?? 0),
    };
  }
}
