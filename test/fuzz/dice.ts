import { createHash } from 'node:crypto';

/** Choices that follow from a seed alone. */
export class Dice {
  private draws = 0;

  constructor(private readonly seed: string) {}

  below(count: number): number {
    return createHash('sha256').update(`${this.seed} ${this.draws++}`).digest().readUInt32LE() % count;
  }

  oneIn(count: number): boolean {
    return this.below(count) === 0;
  }

  pick<T>(items: readonly T[]): T {
    return items[this.below(items.length)] as T;
  }

  times<T>(count: number, make: (index: number) => T): T[] {
    return Array.from({ length: count }, (_, index) => make(index));
  }
}
