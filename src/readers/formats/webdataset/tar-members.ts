import { isCount } from '../../../frames/tensor.js';
import { type DataErrorCode, fileError } from '../../errors.js';
import type { ByteStream } from '../bytes/byte-stream.js';
import { faultAt, truncatedAt } from '../bytes/faults.js';
import {
  BLOCK,
  checksumHolds,
  padded,
  pathOf,
  paxRecordsOf,
  sizeOf,
  sumOfBlock,
  textOf,
  typeOf,
} from './tar-header.js';

const LONGEST_EXTENSION = 2 ** 20;
const REGULAR_TYPES = '07';
/** Links, devices, directories and pipes, whatever size they claim. */
const DATALESS_TYPES = '123456';
/** A GNU long name, and PAX records as POSIX and Solaris mark them. */
const EXTENSION_TYPES = 'LxX';

/** Walks the regular files of a tar archive: `while (!members.find()) await members.fetch()`. */
export class TarMembers {
  /** Where the current member's first header begins, or the end marker. */
  offset: number;
  path = '';
  size = 0;
  ended = false;
  private state: 'header' | 'extension' | 'marker' | 'found' = 'header';
  private type = '';
  private longPath: string | undefined;
  private longSize: number | undefined;
  /** Where the data of the member before began, for a file that ends within it. */
  private lastData: number | undefined;
  private window: Buffer | undefined;
  private words: DataView = new DataView(new ArrayBuffer(0));

  constructor(private readonly stream: ByteStream) {
    this.offset = stream.position;
  }

  /** True once the stream is at a member's data, or `ended`. False if it must `fetch` first. */
  find(): boolean {
    while (this.state !== 'found' && !this.ended) {
      if (this.state === 'marker' || !this.stream.has(this.neededBytes)) return false;
      if (this.state === 'header') this.readHeader();
      else this.readExtension();
    }
    return true;
  }

  async fetch(): Promise<void> {
    const { stream, offset } = this;
    if (this.state === 'marker') return this.confirmEnd();
    if (await stream.fill(this.neededBytes)) return;
    if (!(await stream.fill(0))) throw truncatedAt(stream, this.lastData ?? offset, 'the member');
    if (stream.position > offset || !(await stream.endsHere())) throw truncatedAt(stream, offset, 'the tar header');
    this.ended = true;
  }

  /** Goes on from a member, of whose data `used` bytes have been taken or passed. */
  leave(used: number): void {
    this.lastData = this.stream.position - used;
    this.stream.pass(padded(this.size) - used);
    this.offset = this.stream.position;
    this.longPath = this.longSize = undefined;
    this.state = 'header';
  }

  private get neededBytes(): number {
    return this.state === 'extension' ? this.size : BLOCK;
  }

  private sumOfHeader(): number {
    const { window, at } = this.stream;
    if (window !== this.window) this.words = new DataView(window.buffer, window.byteOffset, window.length);
    this.window = window;
    return sumOfBlock(this.words, at);
  }

  private readHeader(): void {
    const { stream } = this;
    const { window, at } = stream;
    const sum = this.sumOfHeader();
    if (sum === 0) {
      if (stream.position > this.offset) throw this.fault('that no member follows');
      this.state = 'marker';
      return stream.pass(BLOCK);
    }
    if (!checksumHolds(window, at, sum)) {
      if (stream.position > 0) throw this.fault('whose checksum is wrong');
      throw fileError('corrupt_file', stream.name, 'is no tar archive, plain or gzipped: offset 0 has no valid header');
    }
    const type = (this.type = typeOf(window, at));
    if (type === 'S') throw this.sparse();
    const isRegular = REGULAR_TYPES.includes(type);
    const isExtension = !isRegular && EXTENSION_TYPES.includes(type);
    if (!isRegular && DATALESS_TYPES.includes(type)) this.size = 0;
    else this.size = (isRegular ? this.longSize : undefined) ?? sizeOf(window, at);
    if (!isCount(this.size) || (isExtension && this.size > LONGEST_EXTENSION)) throw this.fault('with a bad size');
    stream.pass(BLOCK);

    if (isRegular) {
      this.path = this.longPath ?? pathOf(window, at);
      this.state = 'found';
    } else if (isExtension) {
      this.state = 'extension';
    } else {
      this.leave(0);
    }
  }

  private readExtension(): void {
    const { window, at } = this.stream;
    if (this.type === 'L') {
      this.longPath = textOf(window, at, this.size);
    } else {
      const records = paxRecordsOf(window, at, this.size);
      if (!records) throw this.fault('whose PAX records are malformed');
      if (records.has('GNU.sparse.major') || records.has('GNU.sparse.size')) throw this.sparse();
      const size = records.get('size');
      this.longPath = records.get('path') || this.longPath;
      if (size) this.longSize = Number(size);
    }
    this.stream.pass(padded(this.size));
    this.state = 'header';
  }

  /** A header that was wiped must not pass for the end. */
  private async confirmEnd(): Promise<void> {
    const { stream } = this;
    const goesOn = stream.has(BLOCK) || (await stream.fill(BLOCK));
    if (goesOn && this.sumOfHeader() !== 0) throw this.fault('that is blank, though the archive goes on');
    await stream.verifyRest();
    this.ended = true;
  }

  private sparse() {
    return this.fault('for a sparse file, which is not supported; pack it without --sparse', 'unsupported_file');
  }

  private fault(what: string, code: DataErrorCode = 'corrupt_file') {
    return faultAt(code, this.stream, this.offset, 'a tar header', what);
  }
}
