import { oneAtATime } from '../../promises.js';
import type { Lister } from '../listing/lister.js';
import type { ReaderProgram } from '../program.js';
import type { Files } from '../storage/files.js';
import type { Census, Dataset } from './dataset.js';
import { openDataset } from './open.js';

/** Streams that open together, as the ranks of a job do, share one listing of a remote store. */
const REMOTE_LISTING_MS = 60_000;

interface Listing {
  dataset: Dataset;
  lister: Lister;
  listedAt: number;
  holders: number;
}

export interface DatasetHold {
  dataset: Dataset;
  release(): Promise<void>;
}

/** One pipeline's dataset. A new stream gets it listed afresh if the files have changed; older streams keep theirs. */
export class SharedDataset {
  private current: Listing | undefined;
  private opening: Files | undefined;
  private closed = false;
  private readonly inTurn = oneAtATime();

  constructor(
    private readonly program: ReaderProgram,
    private readonly newLister: () => Lister,
  ) {}

  acquire(): Promise<DatasetHold> {
    return this.inTurn(async () => {
      if (this.current && (await isOutdated(this.current))) await this.forget();
      const listing = (this.current ??= await this.list());
      listing.holders++;
      return { dataset: listing.dataset, release: () => letGo(listing) };
    });
  }

  /** It does not hold the dataset, so closing cuts it short. If the files are listed afresh meanwhile, it goes on with those. */
  async index(isAwaited: boolean): Promise<Census> {
    for (;;) {
      const hold = await this.acquire();
      const [listing, counting] = [this.current, hold.dataset.index(isAwaited)];
      const [result] = await Promise.allSettled([counting, hold.release()]);
      if (result.status === 'fulfilled') return result.value;
      if (this.closed || listing === this.current) throw result.reason;
    }
  }

  /** It is freed once no stream holds it. */
  close(): Promise<void> {
    this.closed = true;
    this.opening?.memory.close();
    return this.inTurn(() => this.forget());
  }

  private async list(): Promise<Listing> {
    const lister = this.newLister();
    this.opening = lister.files;
    try {
      return { dataset: await openDataset(this.program, lister), lister, listedAt: performance.now(), holders: 1 };
    } catch (error) {
      lister.files.memory.close();
      throw error;
    } finally {
      this.opening = undefined;
    }
  }

  private async forget(): Promise<void> {
    const listing = this.current;
    this.current = undefined;
    if (listing) await letGo(listing);
  }
}

async function isOutdated({ lister, listedAt }: Listing): Promise<boolean> {
  return (lister.sawRemote && performance.now() - listedAt > REMOTE_LISTING_MS) || lister.isStale();
}

async function letGo(listing: Listing): Promise<void> {
  if (--listing.holders > 0) return;
  listing.lister.files.memory.close();
  await listing.dataset.close();
}
