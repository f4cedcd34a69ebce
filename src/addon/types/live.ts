import type { Lease } from './memory.js';
import type { EngineError } from './runs.js';

/** How a live input cuts its media into samples. */
export type Sampling = { last: 'partial' | 'pad' | 'drop' } & (
  | {
      kind: 'video';
      length: number;
      step: number;
      /** 0 for every frame. */
      fps: number;
      /** The arguments of `resize`, as a graph has them. */
      resize: object | undefined;
      mayUseGpu: boolean;
    }
  | {
      kind: 'audio';
      windowSeconds: number;
      stepSeconds: number;
      /** 0 for the stream's own. */
      sampleRate: number;
      downmix: boolean;
      pcm: { dtype: string; rate: number; channels: number } | undefined;
    }
);

export interface MediaOptions {
  /** Older samples make way for newer ones, where the media would otherwise wait for `takeMedia`. */
  drops: boolean;
  /** The time of its first sample. */
  firstSeconds: number;
  /** With one, the bytes are RTP packets as RTSP interleaves them. */
  sdp?: string | undefined;
  /** The bytes come as they are recorded, so their arrival may stand for a clock that they lack. */
  isRealTime: boolean;
}

/** Counts are since the last. */
export interface MediaTaken {
  /** Of one shape, and at most a batch. There are none at the end. */
  samples: { lease: Lease; shape: number[]; seconds: number[] }[];
  dropped: number;
  /** Frames that were not decoded: damaged, waiting for a key frame, or passed over to catch up. */
  skipped: number;
  decodedOnGpu: number;
  decodedOnCpu: number;
  /** How far the decoding has come. */
  seconds: number;
  /** At the end. Unless it is about the server, its message completes a sentence that begins with the media's name. */
  error?: EngineError;
}

/** A media is one stream of bytes from its first to its end, which a thread of the engine decodes. */
export interface LiveAddon {
  openMedia(pipeline: number, caller: number, options: Sampling & MediaOptions): number;
  /** The bytes must stay untouched until it resolves. None end the media. */
  writeMedia(media: number, bytes: Uint8Array): Promise<void>;
  /** One at a time. */
  takeMedia(media: number): Promise<MediaTaken>;
  /** Settles the other calls, and resolves once it holds no memory. */
  closeMedia(media: number): Promise<void>;
}
