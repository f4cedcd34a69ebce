import type { EngineError, MediaOptions, MediaTaken } from '../../addon/types.js';
import { backOff, defaultPatience } from '../../readers/storage/outages.js';
import { isLasting, LastingFault, onAbort, PassingFault } from '../../readers/storage/remote/requests.js';
import type { Counters } from '../../stats/counters.js';
import type { Source } from './source.js';

/** A camera that is back should not wait long to be noticed. */
const PATIENCE = { ...defaultPatience, longestPauseMs: 2000 };
/** Bytes that the decoder may be behind before the source is held back. */
const MAX_UNREAD_BYTES = 2 ** 20;

/** One media in the engine, whose samples are being answered. */
export interface Playing {
  /** No bytes end it. */
  write(bytes: Uint8Array): Promise<void>;
  /** Resolves when it has ended or failed, and its last sample has been sent. */
  answered: Promise<Pick<MediaTaken, 'seconds' | 'error'>>;
  close(): Promise<void>;
}

export interface Following {
  kind: 'video' | 'audio';
  /** For a source that has never given a sample. One that has is tried for ever. */
  tries: number;
  counters: Counters;
  /** The media is to end. */
  signal: AbortSignal;
  play(options: Omit<MediaOptions, 'drops'>): Playing;
  onReconnect(): void;
}

/** Gives why the connection broke, if it did. */
async function pour(bytes: AsyncIterable<Uint8Array>, playing: Playing): Promise<unknown> {
  let unread = 0;
  try {
    for await (const chunk of bytes) {
      if (chunk.length === 0) continue;
      unread += chunk.length;
      const read = playing.write(chunk).then(() => (unread -= chunk.length));
      if (unread > MAX_UNREAD_BYTES) await read;
    }
    return undefined;
  } catch (error) {
    return error;
  }
}

/** What became of one connection. */
interface Visit {
  /** Where the media's time stood when its bytes stopped, if it gave any sample. */
  reached?: { seconds: number; at: number };
  isFinite?: boolean;
  /** Why the connection failed, if it did. */
  fault?: unknown;
  error?: EngineError | undefined;
}

async function visit(source: Source, following: Following, start: () => number): Promise<Visit> {
  const closed = new AbortController();
  const stopListening = onAbort(following.signal, (reason) => closed.abort(reason));
  try {
    const connection = await source.connect(following.kind, closed).catch((fault: unknown) => ({ fault }));
    if ('fault' in connection) return connection;
    const { bytes, sdp, isFinite } = connection;
    const firstSeconds = start();
    const playing = following.play({ sdp, firstSeconds, isRealTime: !isFinite });
    const poured: { fault?: unknown; at?: number } = {};
    const pouring = pour(bytes, playing).then(async (fault) => {
      Object.assign(poured, { fault, at: performance.now() });
      await playing.write(new Uint8Array());
    });
    try {
      const { seconds, error } = await playing.answered;
      const { fault, at = performance.now() } = poured;
      return { isFinite, fault, error, ...((!error || seconds > firstSeconds) && { reached: { seconds, at } }) };
    } finally {
      closed.abort();
      await Promise.all([playing.close(), pouring]);
    }
  } finally {
    stopListening();
    closed.abort();
  }
}

/**
 * Plays a source through one connection after another, until it is a file that has ended or `signal` aborts. Gives the
 * engine's error if the media cannot be decoded, and throws if the source is given up.
 */
export async function follow(source: Source, following: Following): Promise<EngineError | undefined> {
  const { counters, signal } = following;
  let last: Visit['reached'];
  let isAway = false;
  const setAway = (away: boolean) => {
    counters.add('sourcesAway', Number(away) - Number(isAway));
    isAway = away;
  };
  const start = () => {
    setAway(false);
    if (last) following.onReconnect();
    return last ? last.seconds + (performance.now() - last.at) / 1000 : 0;
  };
  const hasEnded = () => signal.aborted;

  try {
    for (let failures = 0; !hasEnded();) {
      const { reached, isFinite, fault, error } = await visit(source, following, start);
      if (hasEnded()) break;
      // Damage, or a connection that broke before the first key frame, may not happen again.
      const mayPass = fault !== undefined || (!isFinite && (!error || (error.code as string) === 'corrupt_file'));
      if (!mayPass) return error;
      if (reached) [last, failures] = [reached, 0];
      const cause = fault ?? new PassingFault(`its media ${error?.message ?? 'ended'}`);
      const isHopeless = last ? cause instanceof LastingFault : isLasting(cause) || failures + 1 >= following.tries;
      // A file would begin again, and give its samples twice.
      if (isHopeless || (isFinite && reached)) throw source.problemOf(cause, failures + 1);
      setAway(true);
      await backOff(++failures, PATIENCE, signal).catch(() => undefined);
    }
    return undefined;
  } finally {
    setAway(false);
  }
}
