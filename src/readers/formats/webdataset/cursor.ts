import { dtypes, type Tensor } from '../../../frames/tensor.js';
import { quote } from '../../../wording.js';
import { DataError, type DataErrorCode, quoteName } from '../../errors.js';
import type { Block, ReaderMemory } from '../../memory.js';
import type { ByteStream } from '../bytes/byte-stream.js';
import { faultAt, overLimit, truncatedAt } from '../bytes/faults.js';
import type { Cursor, ShardEntry } from '../format.js';
import type { Components } from './components.js';
import { TarMembers } from './tar-members.js';

const NO_BYTES = new Uint8Array(0);

/** The members of one sample, as far as they have been seen. */
interface Draft {
  name: string;
  offset: number;
  values: (Tensor | undefined)[];
  missing: number;
  blocks: Block[];
  error?: DataError;
}

const releaseAll = (draft?: Draft) => draft?.blocks.forEach((block) => block.release());

/** Groups the members of a tar archive into samples. */
export class WebdatasetCursor implements Cursor {
  private readonly members: TarMembers;
  /** Damage that was met just after a whole sample, and is thrown once that has been given. */
  private damage: DataError | undefined;

  constructor(
    private readonly stream: ByteStream,
    private readonly components: Components,
    private readonly memory: ReaderMemory,
  ) {
    this.members = new TarMembers(stream);
  }

  get offset(): number {
    return this.members.offset;
  }

  get heldBytes(): number {
    return this.stream.heldBytes;
  }

  next(): Promise<ShardEntry | undefined> {
    return this.advance(true);
  }

  async skip(): Promise<boolean> {
    return (await this.advance(false)) !== undefined;
  }

  close(): Promise<void> {
    return this.stream.close();
  }

  /** One path for `next` and `skip`, so that they agree. Without `wantsData`, every value is empty. */
  private async advance(wantsData: boolean): Promise<ShardEntry | undefined> {
    if (this.damage) throw this.damage;
    const { members, stream, components } = this;
    const start = members.offset;
    let draft: Draft | undefined;
    try {
      for (;;) {
        while (!members.find()) await members.fetch();
        if (members.ended) break;
        const { path, size } = members;
        const lastComponent = path.lastIndexOf('/') + 1;
        const dot = path.indexOf('.', lastComponent);
        if (dot <= lastComponent) {
          members.leave(0);
          continue;
        }
        const name = path.slice(path.startsWith('./') ? 2 : 0, dot);
        if (draft?.name !== name) {
          if (draft && this.counts(draft)) break;
          releaseAll(draft);
          draft = this.begin(name);
        }
        const outputs = components.outputsOf(path.slice(dot + 1));
        if (!outputs || !this.fillsAny(draft, outputs)) {
          members.leave(0);
          continue;
        }
        const reads = wantsData && size > 0 && size <= this.memory.maxBlockBytes;
        const dataOffset = stream.position;
        if (!reads) stream.pass(size);
        const length = reads ? size : 0;
        if (!stream.has(length) && !(await stream.fill(length))) {
          throw truncatedAt(stream, dataOffset, `the member ${quoteName(path)}`);
        }
        if (reads) stream.keepIn(draft.blocks);
        else if (wantsData && size > 0) this.fail(draft, 'too_large', `with a member ${overLimit(size, this.memory)}`);
        this.assign(draft, outputs, reads ? stream.take(size) : NO_BYTES);
        members.leave(size);
      }
    } catch (error) {
      if (!(error instanceof DataError && draft?.missing === 0)) {
        releaseAll(draft);
        throw error;
      }
      this.damage = error;
    }
    if (draft && this.counts(draft)) return this.finish(draft, members.offset - start);
    releaseAll(draft);
    return undefined;
  }

  private begin(name: string): Draft {
    const missing = this.components.outputs.length;
    return { name, offset: this.members.offset, values: new Array<undefined>(missing), missing, blocks: [] };
  }

  private counts(draft: Draft): boolean {
    return draft.missing === 0 || this.components.whenMissing !== 'skip';
  }

  private fillsAny({ values }: Draft, outputs: number[]): boolean {
    for (const index of outputs) if (!values[index]) return true;
    return false;
  }

  private assign(draft: Draft, outputs: number[], data: Uint8Array): void {
    for (const index of outputs) {
      const output = this.components.outputs[index];
      if (!output || draft.values[index]) continue;
      const { dtype, ext } = output;
      const count = data.length / dtypes[dtype].size;
      if (!Number.isInteger(count)) {
        this.fail(draft, 'invalid_sample', `whose ${quote(ext)} has ${data.length} bytes, no whole number of ${dtype}`);
      }
      draft.values[index] = { dtype, shape: [count], data };
      draft.missing--;
    }
  }

  private fail(draft: Draft, code: DataErrorCode, what: string): void {
    draft.error ??= faultAt(code, this.stream, draft.offset, `the sample ${quoteName(draft.name)}`, what);
  }

  private finish(draft: Draft, span: number): ShardEntry {
    const { name, values, blocks } = draft;
    if (draft.missing > 0) {
      for (const [index, { ext, dtype }] of this.components.outputs.entries()) {
        if (values[index]) continue;
        if (this.components.whenMissing === 'error') this.fail(draft, 'invalid_sample', `with no ${quote(ext)} member`);
        values[index] = { dtype, shape: [0], data: NO_BYTES };
      }
    }
    if (!draft.error) return { name, values: values as Tensor[], blocks, span };
    releaseAll(draft);
    return { name, error: draft.error };
  }
}
