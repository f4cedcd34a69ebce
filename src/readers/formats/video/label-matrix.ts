import { MAX_NPY_HEADER_BYTES, parseNpyHeader } from '../../../frames/npy.js';
import { byteLengthOf, FrameError, type Tensor } from '../../../frames/tensor.js';
import { argumentError, fileError, quoteName } from '../../errors.js';
import type { DataFile } from '../../storage/files.js';

const MAX_ROW_BYTES = 2 ** 20;
const OPTIONS = { purpose: 'labels' };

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
    const { bytes, block } = await file.read(0, Math.min(file.size, MAX_NPY_HEADER_BYTES), OPTIONS);
    try {
      const { dtype, shape, start, bigEndian, columnMajor } = parseNpyHeader(bytes, file.size);
      const [rows, ...rest] = shape;
      if (bigEndian || columnMajor) throw refuse('Save it little-endian and in C order, with numpy.ascontiguousarray');
      if (rows === undefined || byteLengthOf(dtype, rest) > MAX_ROW_BYTES)
        throw refuse('It needs rows, of at most 1 MiB each');
      return new LabelMatrix(file, start, rows, { dtype, shape: rest });
    } catch (error) {
      throw error instanceof FrameError ? refuse(error.message) : error;
    } finally {
      block.release();
    }
  }

  async rowOf(label: number, video: string): Promise<Tensor> {
    if (label < 0 || label >= this.rows) {
      throw fileError(
        'invalid_sample',
        video,
        `has the label ${label}, but ${quoteName(this.file.name)} has ${this.rows} rows`,
      );
    }
    const length = byteLengthOf(this.row.dtype, this.row.shape);
    const { bytes, block } = await this.file.read(this.start + label * length, length, OPTIONS);
    const data = bytes.slice();
    block.release();
    return { ...this.row, data };
  }
}
