import { quote } from '../../../errors/wording.js';
import { dtypeNames, dtypes } from '../../../frames/tensor.js';
import { argument, ignored, word } from '../../arguments.js';
import { DataError, type DataErrorCode, quoteName } from '../../errors.js';
import type { Block, ReaderMemory } from '../../memory.js';
import type { DataFile } from '../../storage/files.js';
import { type ByteStream, faultAt, overLimit, truncatedAt } from '../bytes/byte-stream.js';
import { atOrdinal, type Detect, isGzip, openStream } from '../bytes/open.js';
import {
  type Cursor,
  RecentFiles,
  type ShardEntry,
  type ShardFormat,
  type ShardReader,
  type Value,
} from '../format.js';
import { belongsToSample, type Components, componentsOf, Run, splitPath } from './components.js';
import { Elsewhere, type IndexedMember, type Link, type TarSource } from './elsewhere.js';
import { TarMembers } from './tar-members.js';

const NO_BYTES = new Uint8Array(0);
const CUT_BY_HOLE = 'that ends in the zeros of a hole';

/** A sample, as far as its members have been seen. */
interface Draft {
  run: Run;
  values: (Value | undefined)[];
  blocks: Block[];
  /** Members whose bytes lie at another place in the file, each with the outputs that it fills. */
  distant: { member: Link | IndexedMember; extension: string; outputs: readonly number[] }[];
  /** Whether the member before the cursor was read, and its last byte is 0. */
  endsInZero: boolean;
  error?: DataError;
}

const releaseAll = (draft?: Draft) => draft?.blocks.splice(0).forEach((block) => block.release());

/** Groups the members of a tar archive into samples. */
class WebdatasetCursor implements Cursor {
  private readonly members: TarMembers;
  private readonly elsewhere: Elsewhere;
  /** Damage that was met just after a whole sample, and is thrown once that has been given. */
  private damage: DataError | undefined;

  constructor(
    private readonly stream: ByteStream,
    private readonly source: TarSource,
    private readonly components: Components,
    private readonly memory: ReaderMemory,
  ) {
    this.members = new TarMembers(stream, source.file);
    this.elsewhere = new Elsewhere(source, components, memory);
  }

  get offset(): number {
    return this.members.offset;
  }

  get heldBytes(): number {
    return this.stream.heldBytes + this.elsewhere.heldBytes;
  }

  next(): Promise<ShardEntry | undefined> {
    return this.advance(true);
  }

  async skip(): Promise<boolean> {
    return (await this.advance(false)) !== undefined;
  }

  close(): Promise<void> {
    this.elsewhere.close();
    return this.stream.close();
  }

  /** One path for `next` and `skip`, so that they agree. Without `wantsData`, every value is empty. */
  private async advance(wantsData: boolean): Promise<ShardEntry | undefined> {
    const { members } = this;
    for (;;) {
      if (this.damage) throw this.damage;
      const start = members.offset;
      const draft = await this.readRun(wantsData);
      if (!draft) return this.passHole();
      try {
        const { missing, repeated } = draft.run;
        if (repeated !== undefined) this.failRepeated(draft, repeated);
        else if (missing > 0 && !(await this.complete(draft))) continue;
        if (wantsData && draft.distant.length > 0) await this.readDistant(draft);
        return this.entryOf(draft, members.offset - start);
      } finally {
        releaseAll(draft);
      }
    }
  }

  /** Undefined at a hole or at the end. */
  private async readRun(wantsData: boolean): Promise<Draft | undefined> {
    const { members, stream, components } = this;
    let draft: Draft | undefined;
    try {
      for (;;) {
        while (!members.find()) await members.fetch();
        if (members.ended || members.hole) break;
        const { kind, path, size, offset, archive } = members;
        const { key, extension } = splitPath(path);
        if (draft) draft.endsInZero = false;
        if (!belongsToSample(extension, members, components)) {
          members.leave(0);
          continue;
        }
        if (draft && !draft.run.goesOnWith(key, extension, archive)) break;
        const run = draft?.run ?? new Run(key, offset, archive, components);
        draft ??= { run, values: [], blocks: [], distant: [], endsInZero: false };
        const outputs = run.add(extension);
        if (outputs.length === 0 || kind !== 'file') {
          const link = { kind, path, offset, target: members.target };
          if (outputs.length > 0) draft.distant.push({ member: link, extension, outputs });
          members.leave(0);
          continue;
        }
        const reads = wantsData && size > 0 && this.fits(draft, size);
        const dataOffset = stream.position;
        if (!reads) stream.pass(size);
        const length = reads ? size : 0;
        // Until its bytes are there, the member does not count as found.
        run.missing++;
        if (!stream.has(length) && !(await stream.fill(length))) {
          throw truncatedAt(stream, dataOffset, `the member ${quoteName(path)}`);
        }
        run.missing--;
        if (reads) stream.keepIn(draft.blocks);
        const data = reads ? stream.take(size) : NO_BYTES;
        this.assign(draft, outputs, data);
        draft.endsInZero = reads && data[size - 1] === 0;
        members.leave(size);
      }
    } catch (error) {
      if (!(error instanceof DataError && draft?.run.missing === 0)) {
        releaseAll(draft);
        throw error;
      }
      this.damage = error;
    }
    if (members.hole && draft?.endsInZero) this.fail(draft, 'corrupt_file', CUT_BY_HOLE);
    return draft;
  }

  /** The keys in a hole are lost with it, so its offset stands for them. */
  private passHole(): ShardEntry | undefined {
    const { hole, offset } = this.members;
    if (!hole) return undefined;
    this.members.leave(0);
    return { name: `@${offset}`, error: hole };
  }

  /** Looks for the rest of a sample in the rest of the file. False if this run gives no entry. */
  private async complete(draft: Draft): Promise<boolean> {
    const { run } = draft;
    const { outputs: all, whenMissing } = this.components;
    const { isGivenElsewhere, others = [], repeated, isDoubtful } = await this.elsewhere.place(run);
    if (isGivenElsewhere) return false;
    if (repeated !== undefined) this.failRepeated(draft, repeated);
    for (const member of others) {
      const { extension } = member;
      const outputs = extension === undefined ? [] : run.add(extension);
      if (extension !== undefined && outputs.length > 0) draft.distant.push({ member, extension, outputs });
    }
    if (run.missing === 0 || repeated !== undefined) return true;
    if (whenMissing === 'skip') return false;

    const remedy = 'To allow that, set missing_component_behavior to "skip" or "empty"';
    for (const [index, { ext }] of all.entries()) {
      if (draft.values[index] || draft.distant.some(({ outputs }) => outputs.includes(index))) continue;
      const lack = `with no ${quote(ext)} member`;
      if (isDoubtful) this.fail(draft, 'corrupt_file', `${lack}, which may have been lost where the file is damaged`);
      else if (whenMissing === 'empty') this.assign(draft, [index], NO_BYTES);
      else this.fail(draft, 'invalid_sample', `${lack}. ${remedy}`);
    }
    return true;
  }

  private async readDistant(draft: Draft): Promise<void> {
    for (const { member, extension, outputs } of draft.distant) {
      if (draft.error) return;
      const isLink = 'path' in member || member.size === undefined;
      const whose = `whose ${quote(extension)} member`;
      if (this.stream.isCompressed) {
        const [what, flags] = isLink
          ? ['is a link', '--dereference --hard-dereference']
          : ['lies apart from the others', '--sort=name'];
        const remedy = `Decompress the file, or pack it with tar ${flags}`;
        return this.fail(draft, 'unsupported_file', `${whose} ${what}, out of reach in a gzipped file. ${remedy}`);
      }
      const found = isLink ? await this.elsewhere.follow(member) : member;
      if (typeof found === 'string') return this.fail(draft, 'invalid_sample', `${whose} is ${found}`);
      const { offset, size = 0, precedesHole } = found;
      if (!this.fits(draft, size)) return;
      const { bytes, block } = await this.source.file.read(offset, size, { purpose: 'read-ahead' });
      draft.blocks.push(block);
      if (precedesHole && bytes[size - 1] === 0) this.fail(draft, 'corrupt_file', CUT_BY_HOLE);
      this.assign(draft, outputs, bytes);
    }
  }

  private fits(draft: Draft, size: number): boolean {
    if (size <= this.memory.maxBlockBytes) return true;
    this.fail(draft, 'too_large', `with a member ${overLimit(size, this.memory)}`);
    return false;
  }

  private assign(draft: Draft, outputs: readonly number[], data: Uint8Array): void {
    for (const index of outputs) {
      const { dtype, ext, content } = this.components.outputs[index]!;
      const count = data.length / dtypes[dtype].size;
      if (!Number.isInteger(count)) {
        this.fail(draft, 'invalid_sample', `whose ${quote(ext)} has ${data.length} bytes, no whole number of ${dtype}`);
      }
      draft.values[index] = content ? { dtype, shape: [count], data, content } : { dtype, shape: [count], data };
    }
  }

  private failRepeated(draft: Draft, extension: string): void {
    const remedy = 'Give each sample a key of its own';
    this.fail(draft, 'invalid_sample', `with several ${quote(extension)} members, which cannot be paired. ${remedy}`);
  }

  private fail(draft: Draft, code: DataErrorCode, what: string): void {
    draft.error ??= faultAt(code, this.stream, draft.run.offset, `the sample ${quoteName(draft.run.key)}`, what);
  }

  /** A good entry takes the draft's blocks. */
  private entryOf({ run, values, blocks, distant, error }: Draft, span: number): ShardEntry {
    const name = run.key;
    if (error) return { name, error };
    return { name, values: values as Value[], blocks: blocks.splice(0), span: distant.length > 0 ? undefined : span };
  }
}

const FILES_TO_REMEMBER = 4096;
const INDEX_READ_AHEAD_BYTES = 4 * 2 ** 20;
const HEADER_READ_AHEAD_BYTES = 4096;

const detect: Detect = (head) => (isGzip(head) ? 'gzip' : undefined);

function webdatasetFormat(components: Components): ShardFormat {
  const recent = new RecentFiles<TarSource['orderly']>(FILES_TO_REMEMBER);
  return {
    async open(file: DataFile, options) {
      const openAt = (offset: number, readsOn: boolean) => {
        const wanted = readsOn ? INDEX_READ_AHEAD_BYTES : HEADER_READ_AHEAD_BYTES;
        const readAheadBytes = Math.min(wanted, options.readAheadBytes);
        return openStream(file, { ...options, offset, readAheadBytes }, detect);
      };
      const source = { file, openAt, orderly: recent.get(file) ?? recent.set(file, { isKnown: false }) };
      const stream = await openStream(file, options, detect);
      return atOrdinal(new WebdatasetCursor(stream, source, components, options.memory), options);
    },
  };
}

const DTYPE_WORDS = dtypeNames.map((name) =>
  name === 'float32' ? word(name, 'FLOAT', 'float') : word(name, name.toUpperCase()),
);

export const webdatasetReader: ShardReader = {
  kind: 'shards',
  name: 'readers.webdataset',
  doc:
    'Reads WebDataset shards, which are ustar, GNU or PAX tar archives, plain or gzipped. It needs no index ' +
    'file. A sample is the members whose paths are equal up to the first dot of the file name. Each entry of ' +
    "`ext` is one output, which holds a member's bytes. Directories, hidden files and files without an " +
    'extension are skipped. A plain archive can be unsorted and contain links. Sparse members are not ' +
    'supported.',
  args: [
    argument('paths', 'string', 'The archives. Globs and braces are expanded.', { list: true, required: true }),
    argument(
      'ext',
      'string',
      'For each output, the extensions that fill it, separated by ";", such as "jpg;png". An extension is all that ' +
        'follows the first dot. Where several members of a sample match, the first in the archive is taken.',
      { list: true, required: true },
    ),
    argument('case_sensitive_extensions', 'bool', 'If false, "jpg" also matches "JPG".', { default: true }),
    argument(
      'missing_component_behavior',
      'enum',
      'What happens if a sample lacks a member: it gets an empty tensor, is skipped, or fails.',
      { default: 'error', values: [word('empty', ''), word('skip'), word('error')] },
    ),
    argument(
      'dtypes',
      'enum',
      "The element type of each output, by default uint8. A sample fails if a member's size is not a multiple of " +
        'the element size.',
      { list: true, values: DTYPE_WORDS },
    ),
    ...ignored('index_paths'),
  ],
  pathsFrom: 'paths',
  outputsFrom: 'ext',
  countOutputs: (args) => componentsOf(args).outputs.length,
  load: async (args) => webdatasetFormat(componentsOf(args)),
};
