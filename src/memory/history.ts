export interface Point {
  iterations: number;
  seconds: number;
  bytes: number;
}

const POINTS_PER_TIER = 48;
const MERGED_PER_TIER = 4;
/** With windows of a minute, the first tier covers 48 minutes and the last a month. */
const TIERS = 6;

const lower = (a: Point | undefined, b: Point): Point => (a && a.bytes < b.bytes ? a : b);

/**
 * The lowest reading of each window, at several resolutions and in bounded space. Garbage and calls
 * under way only ever add to a reading, so a leak is what lifts the floor.
 */
export class FloorHistory {
  readonly #tiers = Array.from({ length: TIERS }, () => ({
    points: [] as Point[],
    floor: undefined as Point | undefined,
  }));
  #windows = 0;

  observe(point: Point): void {
    for (const tier of this.#tiers) tier.floor = lower(tier.floor, point);
  }

  closeWindow(): void {
    this.#windows++;
    for (const [level, tier] of this.#tiers.entries()) {
      if (!tier.floor || this.#windows % MERGED_PER_TIER ** level !== 0) continue;
      tier.points.push(tier.floor);
      if (tier.points.length > POINTS_PER_TIER) tier.points.shift();
      tier.floor = undefined;
    }
  }

  /** Finest first, each in the order of time. */
  get tiers(): (readonly Point[])[] {
    return this.#tiers.map((tier) => tier.points);
  }
}
