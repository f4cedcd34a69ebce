import type { DType } from '../../frames/tensor.js';
import type { Lease } from './memory.js';
import type { EngineError } from './runs.js';

/** Bytes, where it is not UTF-8. */
export type SystemPath = string | Uint8Array;

export interface RangeRequest {
  /** One or more, with a NUL between each two. All their files are open at once. */
  paths: SystemPath;
  offset: number;
  /** It is cut short at the end of each file. */
  length: number;
  /** Real paths. A file that turns out to lie under none of them fails. */
  roots: SystemPath[];
  direct: boolean;
  /** A longer range fails. */
  maxLength: number;
  mayPin: boolean;
  purpose: string;
}

export interface RangesRead {
  lease: Lease;
  /** `start` is within the lease. `detail` completes a sentence that begins with the file's name. */
  ranges: ({ start: number; length: number; fileSize: number; version: string } | { code: string; detail: string })[];
  /** What the kernel fetched for this read rather than found in its page cache, read-ahead included. */
  storageBytes: number;
  /** How long its thread took. */
  seconds: number;
}

/** `lz4` takes a block, a frame, or blocks in Hadoop's framing. */
export type Codec = 'snappy' | 'zstd' | 'gzip' | 'brotli' | 'lz4' | 'lz4_block' | 'lz4_frame';

/** A tensor as a picture, each of whose pixels is the nearest one of the tensor. */
export interface Picture {
  data: Uint8Array;
  dtype: DType;
  width: number;
  height: number;
  channels: number;
  /** The tensor's pixels for each of the picture's, along both axes. */
  scale: number;
  strides: [row: number, pixel: number, channel: number];
  /** The values that become 0 and 255. By default they are the picture's least and greatest finite ones. */
  range: { low: number; high: number } | undefined;
}

export interface StorageAddon {
  /** Reads local files into one lease, on one of the engine's storage threads. Rejects only for want of memory. */
  readRanges(pipeline: number, caller: number, request: RangeRequest): Promise<RangesRead>;
  /** Fills `to` exactly on one of those threads, or rejects with `corrupt_file`. Both must last until then. */
  decompress(job: { codec: Codec; from: Uint8Array; to: Uint8Array }): Promise<void>;
  /** These follow links, and reject as `node:fs` does. Pipelines share their threads fairly, even if a mount hangs. */
  statusOf(pipeline: number, path: string | Buffer): Promise<{ isFolder: boolean; stamp: string }>;
  realPathOf(pipeline: number, path: string | Buffer): Promise<Buffer>;
  openFolder(pipeline: number, path: string | Buffer): Promise<object>;
  /** More entries, or none at the end. Each is `d` for a folder, `l` for a link or else `f`, its name, and a zero. */
  readFolder(pipeline: number, folder: object): Promise<Buffer>;
  closeFolder(pipeline: number, folder: object): Promise<void>;
  /** Writes a PNG off the event loop, and gives its length. It needs no `start`. */
  encodePng(picture: Picture, into: Uint8Array): Promise<number>;
  /** The size as stored, and EXIF's 1 to 8. Undefined for a file that a decoder would refuse. */
  imageHeader(file: Uint8Array): { width: number; height: number; orientation: number } | undefined;
  crc32c(bytes: Uint8Array): number;
  /** Joins text and tensors' values, which get commas between them. What is not finite becomes `null`. */
  formatJson(parts: (string | { dtype: DType; data: Uint8Array })[]): Buffer;
  /** The same from a copy of the parts, on a thread that has the lanes' priority. */
  formatJsonAside(parts: (string | { dtype: DType; data: Uint8Array })[]): Promise<Buffer>;
}

/** Bytes that stay untouched until the call settles, or one version of a local file. */
export type VideoSource =
  { bytes: Uint8Array } | { path: SystemPath; roots: SystemPath[]; direct: boolean; version: string };

interface BytesRead {
  bytesRead: number;
  storageBytes: number;
}

export interface ScanRequest {
  source: VideoSource;
  /** Without it, `size` is empty and the table cannot be decoded from. */
  toDecode: boolean;
  /** The arguments of `resize`, as a graph has them. */
  resize: object | undefined;
  /** A caller whose closing ends the scan. */
  cancelWith: number;
}

export interface VideoScan extends BytesRead {
  /** It begins with each frame's time in seconds, as float64. */
  table: Lease;
  frames: number;
  duration: number;
  truncated: boolean;
  /** The output's height and width. */
  size: number[];
}

export interface DecodeRequest {
  source: VideoSource;
  table: Uint8Array;
  resize: object | undefined;
  toRgb: boolean;
  clips: { frames: number[]; into: Uint8Array }[];
  /** The caller whose GPU decodes, if the engine has any. */
  gpuOf: number | undefined;
}

export interface VideoDecoded extends BytesRead {
  /** One for each clip. */
  errors: (EngineError | null)[];
  decodedOnGpu: number;
  decodedOnCpu: number;
}

/** The message of an error about a video completes a sentence that begins with its name. */
export interface VideoAddon {
  scanVideo(pipeline: number, caller: number, request: ScanRequest): Promise<VideoScan>;
  /** Closing `caller` ends it early. */
  decodeVideo(pipeline: number, caller: number, request: DecodeRequest): Promise<VideoDecoded>;
  /** Shares of the driver's last sampling period, for the GPUs that NVML knows. */
  gpuLoad(): Promise<{ index: number; compute: number; decoders: number }[]>;
}
