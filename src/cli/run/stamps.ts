// What a pipeline's readers' files are like now, by which a later run tells that one was rewritten under its name.
import type { ReadOptions } from '#client';
import type { Job } from './calls.js';
import { digestOf } from './files.js';

const PAGE = 1000;

export class ReaderStamps {
  /** Shard files and videos cannot be told apart by the position of a sample, so they share one digest. */
  private ofAllFiles: string | undefined;

  constructor(
    private readonly job: Job,
    private readonly part: Pick<ReadOptions, 'shard_id' | 'num_shards' | 'listing'>,
  ) {}

  /** Whether a digest covers only the files of its own samples. It is known once one has been made. */
  get isBySample(): boolean {
    return this.ofAllFiles === undefined;
  }

  /** Of the files that hold `count` samples of the part, from position `first`. */
  async digest(first: number, count: number): Promise<string> {
    if (this.ofAllFiles !== undefined) return this.ofAllFiles;
    const { by_sample, stamps } = await this.page(first, Math.min(count, PAGE));
    if (!by_sample) return (this.ofAllFiles = digestOf(await this.between(0, Infinity)));
    return digestOf([...stamps, ...(await this.between(first + PAGE, first + count))]);
  }

  /** Gives the stamp of the file that a sample's key names. A shard's samples have keys such as `FILE#17`. */
  async byKey(): Promise<(key: string) => string | undefined> {
    const stamps = new Map((await this.between(0, Infinity)).map(({ name, stamp }) => [name, stamp]));
    const find = (key: string): string | undefined =>
      stamps.get(key) ?? (key.includes('#') ? find(key.slice(0, key.lastIndexOf('#'))) : undefined);
    return find;
  }

  private async between(first: number, end: number) {
    const all = [];
    for (let at = first; at < end; at += PAGE) {
      const { stamps } = await this.page(at, Math.min(PAGE, end - at));
      all.push(...stamps);
      if (stamps.length < PAGE) break;
    }
    return all;
  }

  private page(first: number, count: number) {
    const { client, pipeline, signal } = this.job;
    return client.stamps(pipeline.name, { ...this.part, first, count, signal });
  }
}
