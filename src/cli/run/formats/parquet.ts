import { ByteWriter, ParquetWriter, type SchemaElement } from 'hyparquet-writer';
import { encodeNpyHeader } from '../../../frames/npy.js';
import { type DType, elementCount, elementReader, type Tensor } from '../../../frames/tensor.js';
import type { Output } from '../results.js';
import { type Packer, type Packing, type Row, textOfKey, unlikeFirst } from './packer.js';

/** What a row group may take in memory before it is written. */
const GROUP_BYTES = 2 ** 23;
/** The library holds each number of a list as a value of JavaScript's, with two levels beside it. */
const BYTES_A_NUMBER = 32;

type Leaf = Pick<SchemaElement, 'type' | 'converted_type'>;

const LEAVES: Record<DType, Leaf> = {
  bool: { type: 'BOOLEAN' },
  uint8: { type: 'INT32', converted_type: 'UINT_8' },
  int8: { type: 'INT32', converted_type: 'INT_8' },
  uint16: { type: 'INT32', converted_type: 'UINT_16' },
  int16: { type: 'INT32', converted_type: 'INT_16' },
  uint32: { type: 'INT32', converted_type: 'UINT_32' },
  int32: { type: 'INT32' },
  uint64: { type: 'INT64', converted_type: 'UINT_64' },
  int64: { type: 'INT64' },
  float16: { type: 'FLOAT' },
  bfloat16: { type: 'FLOAT' },
  float32: { type: 'FLOAT' },
  float64: { type: 'DOUBLE' },
};

type Form = 'number' | 'list' | 'bytes' | 'npy';

/** By the name and the rank, and not by a length that may be chance, so that all shards have one schema. */
function formOf({ name, ragged }: Output, { dtype, shape }: Tensor): Form {
  if (shape.length !== 1) return shape.length === 0 ? 'number' : 'npy';
  if (dtype === 'uint8') return 'bytes';
  return name === 'label' && !ragged && shape[0] === 1 ? 'number' : 'list';
}

function schemaOf(name: string, form: Form, dtype: DType): SchemaElement[] {
  const repetition_type = 'REQUIRED';
  if (form !== 'list')
    return [{ name, repetition_type, ...(form === 'number' ? LEAVES[dtype] : { type: 'BYTE_ARRAY' }) }];
  return [
    { name, repetition_type, converted_type: 'LIST', num_children: 1 },
    { name: 'list', repetition_type: 'REPEATED', num_children: 1 },
    { name: 'element', repetition_type, ...LEAVES[dtype] },
  ];
}

function valueOf(form: Form, tensor: Tensor): unknown {
  const { dtype, shape, data } = tensor;
  if (form === 'bytes') return Buffer.from(data);
  if (form === 'npy') return Buffer.concat([encodeNpyHeader(dtype, shape), data]);
  const read = elementReader(tensor);
  const values = Array.from({ length: elementCount(shape) }, (_, at) => (dtype === 'bool' ? read(at) === 1 : read(at)));
  return form === 'list' ? values : values[0];
}

interface Column extends Output {
  form: Form;
  first: Pick<Tensor, 'dtype' | 'shape'> & { key: string };
  data: unknown[];
}

/** A row for each sample, with its `key` and a column for each output. */
export class Parquet implements Packer {
  private readonly bytes = new ByteWriter();
  private writer: ParquetWriter | undefined;
  private columns: Column[] = [];
  private readonly keys: string[] = [];
  private heldBytes = 0;

  constructor(private readonly packing: Packing) {}

  add(rows: Row[]): void {
    for (const row of rows) {
      this.writer ??= this.begin(row);
      this.keys.push(textOfKey(row.key));
      this.heldBytes += row.key.length + BYTES_A_NUMBER;
      for (const column of this.columns) {
        const tensor = row.tensors.get(column.name) as Tensor;
        if (tensor.dtype !== column.first.dtype || formOf(column, tensor) !== column.form)
          throw unlikeFirst(column.name, row, column.first, 'Make them alike, or declare it ragged, or write tar.');
        column.data.push(valueOf(column.form, tensor));
        this.heldBytes += column.form === 'list' ? elementCount(tensor.shape) * BYTES_A_NUMBER : tensor.data.length;
      }
      if (this.heldBytes >= GROUP_BYTES) this.writeGroup();
    }
  }

  finish(): void {
    this.writeGroup();
    void this.writer?.finish();
    this.flush();
  }

  private begin({ key, tensors }: Row): ParquetWriter {
    this.columns = this.packing.outputs.map((output) => {
      const tensor = tensors.get(output.name) as Tensor;
      return {
        ...output,
        form: formOf(output, tensor),
        first: { dtype: tensor.dtype, shape: tensor.shape, key },
        data: [],
      };
    });
    const schema: SchemaElement[] = [
      { name: 'root', num_children: 1 + this.columns.length },
      { name: 'key', type: 'BYTE_ARRAY', converted_type: 'UTF8', repetition_type: 'REQUIRED' },
      ...this.columns.flatMap(({ name, form, first }) => schemaOf(name, form, first.dtype)),
    ];
    // Encoded files and floats hardly shrink.
    return new ParquetWriter({ writer: this.bytes, schema, codec: 'UNCOMPRESSED', statistics: false });
  }

  private writeGroup(): void {
    const rowGroupSize = this.keys.length;
    if (rowGroupSize === 0) return;
    const columns = [{ name: 'key', data: this.keys }, ...this.columns];
    const columnData = columns.map(({ name, data }) => ({ name, data: data.splice(0), encoding: 'PLAIN' as const }));
    void this.writer?.write({ columnData, rowGroupSize });
    this.heldBytes = 0;
    this.flush();
  }

  private flush(): void {
    this.packing.file.write([this.bytes.getBytes()]);
    this.bytes.index = 0;
  }
}
