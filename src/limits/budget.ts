import type { Addon, Lease, LeaseRequest, Share, Waiting } from '../addon/types.js';

/**
 * How the host budget is divided. The engine tallies each share over all threads, and lends from it.
 * Streams' slots take the place of requests and answers. The last quarter is in no share, so that there is always room to work.
 */
function divide(hostMemoryLimit: number) {
  const part = (parts: number) => Math.floor(hostMemoryLimit / parts);
  return {
    shares: {
      /** Bodies and streams' frames, until they have run. */
      requests: part(4),
      /** Fed batches, and what readers have loaded. What a reader cannot do without may fill the other two as well. */
      ahead: part(4),
      /** Responses until they are sent, and batches that are made ahead. They may fill what `ahead` leaves. */
      answers: part(4),
    } satisfies Record<Share, number>,
    /** A pipeline that holds less than this part of a share, or of the queue of calls, gets in though that is full. */
    modestPart: 1 / 16,
    /** What one reader stream loads ahead, as far as that share has room. */
    aheadOfStream: { least: part(64), most: part(8) },
    /** A reader's largest file or window, which must leave room for the batches around it. */
    largestBlock: Math.min(part(2), 2 ** 31 - 1),
    /** A page is held both compressed and plain. */
    largestPage: Math.min(part(3), 2 ** 31 - 1),
  };
}

const budgets = new Map<number, ReturnType<typeof divide>>();

export function budgetOf({ hostMemoryLimit: limit }: { hostMemoryLimit: number }) {
  if (!budgets.has(limit)) budgets.set(limit, divide(limit));
  return budgets.get(limit) as ReturnType<typeof divide>;
}

/** Negative while the share is overdrawn. */
export const roomIn = (addon: Addon, settings: { hostMemoryLimit: number }, share: Share) =>
  budgetOf(settings).shares[share] - addon.bytesInShare(share);

export const isOutOfMemory = (error: unknown) => (error as { code?: string } | undefined)?.code === 'out_of_memory';

/** Undefined where the budget is full. */
export function ifRoom<T>(allocate: () => T): T | undefined {
  try {
    return allocate();
  } catch (error) {
    if (isOutOfMemory(error)) return undefined;
    throw error;
  }
}

/** A lease at once if there is room, or else at its turn in the engine. */
export function leaseWhenRoom(
  addon: Addon,
  pipeline: number,
  caller: number,
  request: LeaseRequest & Waiting,
): Lease | Promise<Lease> {
  return ifRoom(() => addon.allocateLease(pipeline, caller, request)) ?? addon.waitForLease(pipeline, caller, request);
}

/** Streams' messages outside the pools, which are the small, fragmented or slow ones. Each thread writes its own cell. */
export class LooseBytes {
  readonly limit = 64 * 2 ** 20;

  constructor(
    private readonly cells: Float64Array<SharedArrayBuffer>,
    private readonly ownCell: number,
  ) {}

  get total(): number {
    return this.cells.reduce((sum, cell) => sum + cell, 0);
  }

  add(bytes: number): void {
    this.cells[this.ownCell] = (this.cells[this.ownCell] ?? 0) + bytes;
  }
}

const CHECK_MS = 250;

/**
 * Watches what is held for one client. The client may pause for as long as it likes, until others need that memory.
 * Then `onStall` is called, if it has taken nothing for the stall time.
 */
export class StallWatch {
  private held = 0;
  private bytes = 0;
  private progressAt = 0;
  private timer: NodeJS.Timeout | undefined;

  constructor(
    private readonly addon: Addon,
    private readonly settings: { stallSeconds: number; hostMemoryLimit: number },
    private readonly onStall: () => void,
  ) {}

  /** `bytes` are the client's own part of the share for answers. */
  hold(bytes = 0): void {
    this.bytes += bytes;
    if (this.held++ === 0) this.progress();
    this.timer ??= setTimeout(() => this.check(), CHECK_MS).unref();
  }

  letGo(bytes = 0): void {
    this.bytes -= bytes;
    this.held--;
    this.progress();
  }

  progress(): void {
    this.progressAt = performance.now();
  }

  private check(): void {
    if (this.held === 0) return void (this.timer = undefined);
    this.timer?.refresh();
    if (performance.now() - this.progressAt < this.settings.stallSeconds * 1000) return;
    const { addon, settings } = this;
    const crowdsOthers = roomIn(addon, settings, 'answers') <= 0 && addon.bytesInShare('answers') > this.bytes;
    if (!crowdsOthers && !addon.isShortOfMemory()) return;
    this.progress();
    this.onStall();
  }
}
