import { MAX_NPY_HEADER_BYTES, parseNpyHeader } from '../../../frames/npy.js';
import { byteLengthOf, FrameError, type Tensor, typedArrays } from '../../../frames/tensor.js';
import type { ReaderArguments } from '../../arguments.js';
import { argumentError, fileError, quoteName } from '../../errors.js';
import type { ReaderMemory } from '../../memory.js';
import type { DataFile } from '../../storage/files.js';
import {
  type Cursor,
  type CursorOptions,
  type ListedFile,
  type Measure,
  readCopy,
  type ShardEntry,
  type ShardFormat,
} from '../format.js';
import { labelTensor } from '../sample-files.js';
import { DecodeJob, type Decoding, Video } from './video.js';

const MAX_ROW_BYTES = 2 ** 20;

/** A .npy array with a row for each label. A row is read as its video is opened, so the array may have any size. */
export class LabelMatrix {
  private constructor(
    private readonly file: DataFile,
    private readonly start: number,
    private readonly rows: number,
    private readonly row: Omit<Tensor, 'data'>,
  ) {}

  static async open(file: DataFile): Promise<LabelMatrix> {
    const refuse = (why: string) =>
      argumentError('label_matrix', `names ${quoteName(file.name)}. ${why.replace(/\.$/, '')}`);
    const bytes = await readCopy(file, 0, Math.min(file.size, MAX_NPY_HEADER_BYTES), 'labels');
    try {
      const { dtype, shape, start, bigEndian, columnMajor } = parseNpyHeader(bytes, file.size);
      const [rows, ...rest] = shape;
      if (bigEndian || columnMajor) throw refuse('Save it little-endian and in C order, with numpy.ascontiguousarray');
      if (rows === undefined || byteLengthOf(dtype, rest) > MAX_ROW_BYTES)
        throw refuse('It needs rows, of at most 1 MiB each');
      return new LabelMatrix(file, start, rows, { dtype, shape: rest });
    } catch (error) {
      throw error instanceof FrameError ? refuse(error.message) : error;
    }
  }

  async rowOf(label: number, video: string): Promise<Tensor> {
    if (label < 0 || label >= this.rows) {
      const what = `has the label ${label}, but ${quoteName(this.file.name)} has ${this.rows} rows`;
      throw fileError('invalid_sample', video, what);
    }
    const length = byteLengthOf(this.row.dtype, this.row.shape);
    return { ...this.row, data: await readCopy(this.file, this.start + label * length, length, 'labels') };
  }
}

/** Containers round times to a millisecond. */
const TIME_SLACK = 0.0006;

/** Frames [first, end). */
interface FrameRange {
  first: number;
  end: number;
}

/** By `file_list_rounding`. An index keeps these words. */
const SECONDS = {
  start_up_end_down: 'seconds',
  start_down_end_up: 'seconds outward',
  all_up: 'seconds up',
  all_down: 'seconds down',
} as const;

/** The frame that stands for one past the end of `count` frames. */
function standIn(padMode: string, frame: number, count: number): number {
  if (padMode === 'edge' || count === 1) return count - 1;
  const repeatsEnds = Number(padMode === 'reflect_1001');
  const period = 2 * (count - 1 + repeatsEnds);
  const within = frame % period;
  return within < count ? within : period - within - repeatsEnds;
}

/** Which sequences a video has. */
class Sequencing {
  readonly length: number;
  readonly stride: number;
  private readonly step: number;
  private readonly padMode: string;
  /** How a list's ranges are read. */
  readonly rangeUnit: 'frames' | (typeof SECONDS)[keyof typeof SECONDS];

  constructor(args: ReaderArguments) {
    this.length = args.number('sequence_length') ?? 1;
    this.stride = args.number('stride') ?? 1;
    const step = args.number('step') ?? -1;
    this.step = step < 0 ? this.length * this.stride : step;
    this.padMode = args.text('pad_mode') ?? (args.flag('pad_sequences') ? 'constant' : 'none');
    const outward = args.flag('file_list_include_preceding_frame');
    const rounding = args.text('file_list_rounding') ?? (outward ? 'start_down_end_up' : 'start_up_end_down');
    const inFrames = args.flag('file_list_frame_num') || args.text('file_list_format') === 'frames';
    this.rangeUnit = inFrames ? 'frames' : SECONDS[rounding as keyof typeof SECONDS];
  }

  /** In a range of so many frames. */
  count(frames: number): number {
    const room = frames - (this.padMode === 'none' ? this.length * this.stride : 1);
    return room < 0 ? 0 : Math.floor(room / this.step) + 1;
  }

  /** Fewer than `length` where it is padded with a constant. */
  framesOf(sequence: number, { first, end }: FrameRange): number[] {
    const start = first + sequence * this.step;
    const inside = Math.min(this.length, Math.ceil((end - start) / this.stride));
    return Array.from({ length: this.padMode === 'constant' ? inside : this.length }, (_, index) => {
      const frame = start + index * this.stride;
      return index < inside ? frame : first + standIn(this.padMode, frame - first, end - first);
    });
  }

  /** `range` is what follows the label in a list. An end of 0 is the video's end. */
  rangeOf(range: string | undefined, seconds: Float64Array, duration: number): FrameRange {
    const [from = 0, to = 0] = range ? range.split(/[\s,;]+/).map(Number) : [];
    const [count, inFrames] = [seconds.length, this.rangeUnit === 'frames'];
    const whole = inFrames ? count : duration;
    /** The frame boundary at or after a place, or else the one at or before it. */
    const boundary = (place: number, after: boolean) => {
      if (inFrames) return after ? Math.ceil(place) : Math.floor(place);
      if (place >= duration - TIME_SLACK) return count;
      const next = seconds.findIndex((time) => (after ? time >= place - TIME_SLACK : time > place + TIME_SLACK));
      return (next < 0 ? count : next) - (after ? 0 : 1);
    };
    const startsAfter = this.rangeUnit !== 'seconds outward' && this.rangeUnit !== 'seconds down';
    const endsAfter = this.rangeUnit === 'seconds outward' || this.rangeUnit === 'seconds up';
    const first = Math.min(count, Math.max(0, boundary(from < 0 ? whole + from : from, startsAfter)));
    const end = Math.min(count, boundary(to <= 0 ? whole + to : to, endsAfter));
    return { first, end: Math.max(first, end) };
  }
}

/** What follows the frames among the outputs, in DALI's order. */
export const extraOutputs = (args: ReaderArguments) => ({
  label: !args.has('filenames') || args.has('labels') || args.has('label_matrix'),
  frameNumber: args.flag('enable_frame_num'),
  times: args.flag('enable_timestamps'),
});

export class VideoFormat implements ShardFormat {
  readonly defers = true;
  readonly sequencing: Sequencing;
  readonly decoding: Decoding;
  /** Of DALI's two readers, the one with `pad_mode` has the wider. */
  readonly timeType: 'float32' | 'float64';
  readonly extras: ReturnType<typeof extraOutputs>;
  /** Frames rather than sequences, so that an index serves any length, step and stride. Its last bit marks truncation. */
  readonly measure: Measure;

  constructor(
    args: ReaderArguments,
    private readonly matrix: LabelMatrix | undefined,
  ) {
    const sequencing = (this.sequencing = new Sequencing(args));
    const resize = args.has('resize') ? args.object('resize') : undefined;
    const fill = Uint8Array.from(args.has('fill_value') ? args.numbers('fill_value') : [0]);
    this.decoding = { resize, toRgb: args.text('image_type') === 'rgb', sequenceLength: sequencing.length, fill };
    this.timeType = args.has('pad_mode') ? 'float64' : 'float32';
    this.extras = extraOutputs(args);
    this.measure = {
      keyOf: (range) => (range ? `${range} ${sequencing.rangeUnit}` : ''),
      take: async (file, memory) => {
        const video = await Video.open(file, memory);
        const { first, end } = this.rangeOf(video, file);
        video.release();
        return 2 * (end - first) + Number(video.scan.truncated);
      },
      samplesIn: (measure) => sequencing.count(Math.floor(measure / 2)) + (measure % 2),
    };
  }

  async count(file: ListedFile, memory: ReaderMemory): Promise<number> {
    return this.measure.samplesIn(await this.measure.take(file, memory));
  }

  async open(file: ListedFile, options: CursorOptions): Promise<Cursor> {
    const label = (await this.matrix?.rowOf(file.label ?? 0, file.name)) ?? labelTensor(file.label ?? 0);
    const video = await Video.open(file, options.memory, this.decoding);
    return new VideoCursor(this, video, label, this.rangeOf(video, file), options);
  }

  private rangeOf(video: Video, file: ListedFile): FrameRange {
    return this.sequencing.rangeOf(file.range, video.seconds, video.scan.duration);
  }
}

class VideoCursor implements Cursor {
  readonly offset = 0;
  private ordinal: number;
  private job: DecodeJob | undefined;

  constructor(
    private readonly format: VideoFormat,
    private readonly video: Video,
    private readonly label: Tensor,
    private readonly range: FrameRange,
    private readonly options: CursorOptions,
  ) {
    this.ordinal = options.ordinal;
  }

  get heldBytes(): number {
    return this.video.heldBytes;
  }

  async next(): Promise<ShardEntry | undefined> {
    if (!(await this.skip())) return undefined;
    const { format, video, options } = this;
    const frames = format.sequencing.framesOf(this.ordinal - 1, this.range);
    if (!this.job || this.job.sealed) this.job = new DecodeJob(video, format.decoding, options.memory, options.stream);
    return { name: String(frames[0]), deferred: this.job.add(frames, this.extrasOf(frames)) };
  }

  async skip(): Promise<boolean> {
    const { file, scan } = this.video;
    if (this.ordinal++ < this.format.sequencing.count(this.range.end - this.range.first)) return true;
    if (!scan.truncated) return false;
    const what = `is truncated: it ends at offset ${file.size}, after ${scan.frames} frames`;
    throw fileError('corrupt_file', file.name, what);
  }

  async close(): Promise<void> {
    this.video.release();
  }

  private extrasOf(frames: number[]): Tensor[] {
    const { extras, sequencing, timeType } = this.format;
    const values: Tensor[] = [];
    if (extras.label) values.push(this.label);
    if (extras.frameNumber) values.push(labelTensor(frames[0] ?? 0));
    if (extras.times) {
      const times = new typedArrays[timeType](sequencing.length).fill(-1);
      times.set(frames.map((frame) => this.video.seconds[frame] ?? -1));
      values.push({ dtype: timeType, shape: [times.length], data: new Uint8Array(times.buffer) });
    }
    return values;
  }
}
