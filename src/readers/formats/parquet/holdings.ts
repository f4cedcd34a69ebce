import { Holds } from '../../../holds.js';
import { formatBytes, quote } from '../../../wording.js';
import { fileError } from '../../errors.js';
import type { Block, ReaderMemory } from '../../memory.js';
import type { DataFile, Piece } from '../../storage/files.js';
import type { Column } from './columns.js';

/** All the pool memory of one cursor, so that it can say how much it holds and leave nothing behind after an error. */
export class Holdings {
  /** With the reads under way. A block that several pages share counts once. */
  bytes = 0;
  private readonly holds = new Holds<Block>();

  constructor(
    readonly file: DataFile,
    readonly memory: ReaderMemory,
  ) {}

  async read(offset: number, length: number): Promise<Piece> {
    this.bytes += length;
    try {
      const piece = await this.file.read(offset, length, { purpose: 'read-ahead' });
      this.adopt(piece.block);
      return piece;
    } finally {
      this.bytes -= length;
    }
  }

  checkPageSize(bytes: number, column: Column): void {
    const { maxPageBytes } = this.memory;
    if (bytes <= maxPageBytes) return;
    throw fileError(
      'too_large',
      this.file.name,
      `has a page of ${formatBytes(bytes)} in column ${quote(column.name)}, over the limit of ` +
        `${formatBytes(maxPageBytes)}. Raise HEADRACE_HOST_MEMORY_LIMIT to over three times the page's size, or write the ` +
        'file with smaller pages (in PyArrow, a smaller write_batch_size or row_group_size)',
    );
  }

  async allocate(bytes: number, column: Column): Promise<Block> {
    this.checkPageSize(bytes, column);
    return this.adopt(await this.memory.allocate(bytes, 'page'));
  }

  /** Holds once more what is held already. */
  share(block: Block): Block {
    return this.holds.add(block);
  }

  release(blocks: readonly Block[]): void {
    for (const block of blocks) {
      if (!this.holds.release(block)) continue;
      this.bytes -= block.bytes.length;
      block.release();
    }
  }

  releaseAll(): void {
    while (this.holds.size > 0) this.release(this.holds.items());
  }

  private adopt(block: Block): Block {
    this.bytes += block.bytes.length;
    return this.share(block);
  }
}
