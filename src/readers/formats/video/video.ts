import type { EngineError, VideoScan, VideoSource } from '../../../addon/types.js';
import type { Tensor } from '../../../frames/tensor.js';
import { asDataError, type DataError, dataErrorCodes, fileError } from '../../errors.js';
import { Block, type ReaderMemory } from '../../memory.js';
import type { DataFile } from '../../storage/files.js';
import { isDoubtful } from '../../storage/witnesses.js';
import type { Deferred, StreamContext } from '../format.js';

/** The engine's faults about a video complete a sentence that begins with its name. Any other stays as it is. */
function aboutFile(error: unknown, name: string): unknown {
  const given: string = (error as EngineError).code;
  const code = given === 'too_many_pixels' ? 'too_large' : dataErrorCodes.find((each) => each === given);
  return code ? fileError(code, name, (error as Error).message) : error;
}

/** Runs the engine's `work` on a video, again if memory is short or the file's mount fails. */
function readByEngine<T>(file: DataFile, memory: ReaderMemory, work: () => Promise<T>): Promise<T> {
  const attempt = () =>
    memory.whenRoom(work).catch((error: unknown) => {
      throw aboutFile(error, file.name);
    });
  return file.local && file.persist ? file.persist(attempt) : attempt();
}

/** A video whose frames are known. It holds no descriptor; a remote one is held whole. */
export class Video {
  readonly seconds: Float64Array;

  private constructor(
    readonly file: DataFile,
    readonly source: VideoSource,
    readonly scan: VideoScan,
    private readonly blocks: Block[],
  ) {
    this.seconds = new Float64Array(scan.table.bytes, 0, scan.frames);
  }

  /** Without `decoding` it is only good for counting. */
  static async open(file: DataFile, memory: ReaderMemory, decoding?: { resize: object | undefined }): Promise<Video> {
    const { addon, pipeline, caller } = memory;
    const whole = file.local ? undefined : await file.read(0, file.size, { purpose: 'remote video' });
    const source: VideoSource = whole
      ? { bytes: whole.bytes }
      : { ...(file.local as NonNullable<DataFile['local']>), version: file.version };
    try {
      const request = { source, toDecode: decoding !== undefined, resize: decoding?.resize, cancelWith: memory.work };
      const scan = await readByEngine(file, memory, () => addon.scanVideo(pipeline, caller, request));
      file.countRead?.(scan.bytesRead, scan.storageBytes);
      return new Video(file, source, scan, [new Block(scan.table, addon), ...(whole ? [whole.block] : [])]);
    } catch (error) {
      whole?.block.release();
      throw error;
    }
  }

  get heldBytes(): number {
    return this.blocks.reduce((sum, { bytes }) => sum + bytes.length, 0);
  }

  retain(): this {
    for (const block of this.blocks) block.retain();
    return this;
  }

  release(): void {
    for (const block of this.blocks) block.release();
  }
}

export interface Decoding {
  resize: object | undefined;
  toRgb: boolean;
  sequenceLength: number;
  /** The levels that padding repeats. */
  fill: Uint8Array;
}

interface Member {
  frames: number[];
  dropped: boolean;
  /** Set once the job has begun; a block is the job's until the member is taken or dropped. */
  outcome?: Block | DataError;
}

/** The sequences of one video in one window. They are decoded together, so each group of pictures is decoded once. */
export class DecodeJob {
  /** No sequence can join any more. */
  sealed = false;
  private readonly members: Member[] = [];
  private running: Promise<void> | undefined;
  private readonly shape: number[];
  private readonly frameBytes: number;

  constructor(
    private readonly video: Video,
    private readonly decoding: Decoding,
    private readonly memory: ReaderMemory,
    private readonly stream: StreamContext | undefined,
  ) {
    const [height = 0, width = 0] = video.retain().scan.size;
    this.shape = [decoding.sequenceLength, height, width, 3];
    this.frameBytes = height * width * 3;
  }

  /** `extras` are the values that follow the frames. */
  add(frames: number[], extras: Tensor[]): Deferred {
    const member: Member = { frames, dropped: false };
    this.members.push(member);
    return {
      bytes: this.decoding.sequenceLength * this.frameBytes,
      seal: () => void (this.sealed = true),
      start: () => void this.start().catch(() => undefined),
      take: async () => {
        await this.start();
        const outcome = member.outcome as Block | DataError;
        if (outcome instanceof Error) return outcome;
        return { values: [{ dtype: 'uint8', shape: this.shape, data: outcome.bytes }, ...extras], blocks: [outcome] };
      },
      drop: async () => {
        member.dropped = this.sealed = true;
        if (this.members.every(({ dropped }) => dropped)) void this.start();
        await this.running?.catch(() => undefined);
        letGo(member);
      },
    };
  }

  private start(): Promise<void> {
    this.sealed = true;
    return (this.running ??= this.run(this.members.filter(({ dropped }) => !dropped)).finally(() =>
      this.video.release(),
    ));
  }

  private async run(members: Member[]): Promise<void> {
    const bytes = this.decoding.sequenceLength * this.frameBytes;
    try {
      for (const member of members)
        member.outcome = await this.memory.allocate(bytes, 'window', true).catch(asDataError);
      const placed = members.flatMap((member) =>
        member.outcome instanceof Error ? [] : [{ member, into: (member.outcome as Block).bytes }],
      );
      for (const { member, into } of placed)
        Buffer.from(into.buffer, into.byteOffset, bytes).fill(
          this.decoding.fill,
          member.frames.length * this.frameBytes,
        );
      if (placed.length === 0) return;
      const clips = placed.map(({ member, into }) => ({ frames: member.frames, into }));
      const errors = await readByEngine(this.video.file, this.memory, () => this.decode(clips)).catch(
        (error: unknown) => clips.map(() => asDataError(error)),
      );
      placed.forEach(({ member }, index) => {
        if (!errors[index]) return;
        letGo(member);
        member.outcome = errors[index];
      });
    } catch (error) {
      members.forEach(letGo);
      throw error;
    }
  }

  private async decode(clips: { frames: number[]; into: Uint8Array }[]): Promise<(DataError | null)[]> {
    const { video, memory, stream } = this;
    const { resize, toRgb } = this.decoding;
    const table = new Uint8Array(video.scan.table.bytes);
    const request = { source: video.source, table, resize, toRgb, clips, gpuOf: stream?.gpuOf };
    const decoding = memory.addon.decodeVideo(memory.pipeline, memory.work, request);
    // A window is decoded ahead of the batches that wait for it.
    const decoded = await (stream?.counters.whileLoading(decoding) ?? decoding);
    video.file.countRead?.(decoded.bytesRead, decoded.storageBytes);
    stream?.counters.add('framesOnGpu', decoded.decodedOnGpu);
    stream?.counters.add('framesOnCpu', decoded.decodedOnCpu);
    const errors = decoded.errors.map((error) => error && asDataError(aboutFile(error, video.file.name)));
    // A file that no longer opens may have gone with its mount.
    const doubtful = errors.find(isDoubtful);
    if (doubtful) throw doubtful;
    return errors;
  }
}

function letGo(member: Member): void {
  if (!(member.outcome instanceof Error)) member.outcome?.release();
  member.outcome = undefined;
}
