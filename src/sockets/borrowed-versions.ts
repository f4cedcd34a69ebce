import type { PipelineVersion, VersionSource } from '../engine/version.js';
import { Problem } from '../errors.js';

/** The versions that the main thread keeps open for one stream, so that a frame costs no message between threads. */
export class BorrowedVersions implements VersionSource {
  private readonly holds = new Map<PipelineVersion, { count: number }>();
  private current: PipelineVersion | undefined;

  constructor(
    first: PipelineVersion,
    private readonly giveBack: (version: PipelineVersion) => void,
  ) {
    this.current = first;
    this.acquire();
  }

  acquire(): PipelineVersion {
    if (!this.current) throw new Problem('pipeline_closed', 'The stream is closing.');
    const hold = this.holds.get(this.current);
    if (hold) hold.count++;
    else this.holds.set(this.current, { count: 1 });
    return this.current;
  }

  release(version: PipelineVersion): void {
    const hold = this.holds.get(version);
    if (hold === undefined || --hold.count > 0) return;
    this.holds.delete(version);
    this.giveBack(version);
  }

  follow(version: PipelineVersion): void {
    if (!this.current) return this.giveBack(version);
    this.end();
    this.current = version;
    this.acquire();
  }

  end(): void {
    if (this.current) this.release(this.current);
    this.current = undefined;
  }
}
