/** Counts how often each of the ids 0 to `size - 1` comes in each epoch. */
export class Tally {
  readonly #epochs: Int32Array[] = [];
  #strays = 0;

  constructor(private readonly size: number) {}

  add(epoch: number, ids: number[]): void {
    const counts = (this.#epochs[epoch] ??= new Int32Array(this.size));
    for (const id of ids) {
      const count = counts[id];
      if (count === undefined) this.#strays++;
      else counts[id] = count + 1;
    }
  }

  /** Ids that are unknown, that came too often in any epoch, or too seldom in one of the first `finishedEpochs`. */
  faults(finishedEpochs: number, times = 1): number {
    let faults = this.#strays;
    for (let epoch = 0; epoch < Math.max(finishedEpochs, this.#epochs.length); epoch++) {
      for (const count of this.#epochs[epoch] ?? new Int32Array(this.size)) {
        if (count > times || (count < times && epoch < finishedEpochs)) faults++;
      }
    }
    return faults;
  }
}
