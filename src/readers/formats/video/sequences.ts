// Which sequences a video has.
import type { ReaderArguments } from '../../arguments.js';

/** Containers round times to a millisecond. */
const TIME_SLACK = 0.0006;

/** Frames [first, end). */
export interface FrameRange {
  first: number;
  end: number;
}

export class Sequencing {
  readonly length: number;
  readonly stride: number;
  private readonly step: number;
  private readonly pads: boolean;
  /** How a list's ranges are read. */
  readonly rangeUnit: 'frames' | 'seconds' | 'seconds outward';

  constructor(args: ReaderArguments) {
    this.length = args.number('sequence_length') ?? 1;
    this.stride = args.number('stride') ?? 1;
    const step = args.number('step') ?? -1;
    this.step = step < 0 ? this.length * this.stride : step;
    this.pads = args.flag('pad_sequences');
    const outward = args.flag('file_list_include_preceding_frame');
    this.rangeUnit = args.flag('file_list_frame_num') ? 'frames' : outward ? 'seconds outward' : 'seconds';
  }

  /** In a range of so many frames. */
  count(frames: number): number {
    const room = frames - (this.pads ? 1 : this.length * this.stride);
    return room < 0 ? 0 : Math.floor(room / this.step) + 1;
  }

  /** Fewer than `length` where it is padded. */
  framesOf(sequence: number, { first, end }: FrameRange): number[] {
    const start = first + sequence * this.step;
    const count = Math.min(this.length, Math.ceil((end - start) / this.stride));
    return Array.from({ length: count }, (_, index) => start + index * this.stride);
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
    const outward = this.rangeUnit === 'seconds outward';
    const first = Math.min(count, Math.max(0, boundary(from < 0 ? whole + from : from, !outward)));
    const end = Math.min(count, boundary(to <= 0 ? whole + to : to, outward));
    return { first, end: Math.max(first, end) };
  }
}
