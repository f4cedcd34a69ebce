import { Header } from 'tar/header';
import { Pax } from 'tar/pax';
import { encodeNpyHeader } from '../../../frames/npy.js';
import { elementCount, elementReader, type Tensor } from '../../../frames/tensor.js';
import type { Output } from '../results.js';
import { isData } from '../samples.js';
import { type Packer, type Packing, type Row, textOfKey } from './packer.js';

const BLOCK_BYTES = 512;
const END = new Uint8Array(2 * BLOCK_BYTES);
const MTIME = new Date(0);
const TEXT = /\.(txt|text|json|cls|csv|xml)$/i;

const isExtension = (name: string) => isData(`_.${name}`) || TEXT.test(`.${name}`);

/** What a sample's member for this output ends in, and holds. */
function memberOf({ name, ragged, extensions }: Output, tensor: Tensor, isClass: boolean): [string, Uint8Array[]] {
  const { dtype, shape, data } = tensor;
  if (extensions) return [extensions.includes(name.replace(/.*\./s, '')) ? name : `${name}.${extensions[0]}`, [data]];
  if (dtype === 'uint8' && shape.length === 1) {
    if (isExtension(name)) return [name, [data]];
  } else if (isClass && !ragged && dtype.includes('int') && elementCount(shape) === 1)
    return ['cls', [Buffer.from(String(elementReader(tensor)(0)))]];
  return [`${name}.npy`, [encodeNpyHeader(dtype, shape), data]];
}

function blocksOf(path: string, parts: Uint8Array[]): Uint8Array[] {
  const size = parts.reduce((sum, { length }) => sum + length, 0);
  const header = new Header({ path, size, type: 'File', mode: 0o644, uid: 0, gid: 0, mtime: MTIME });
  const block = Buffer.allocUnsafe(BLOCK_BYTES).fill(0);
  const extended = header.encode(block) ? [new Pax({ path, size, mtime: MTIME }).encode()] : [];
  return [...extended, block, ...parts, END.subarray(0, -size & (BLOCK_BYTES - 1))];
}

/**
 * A WebDataset archive. Its readers cut a member's name at the first dot and join neighbours of one name, so members
 * are named by number, and the key is a member.
 */
export class Tar implements Packer {
  private count = 0;

  constructor(private readonly packing: Packing) {}

  add(rows: Row[]): void {
    const { file, outputs, number } = this.packing;
    const label = outputs.some(({ name }) => name === 'cls') ? 'cls' : 'label';
    const blocks = rows.flatMap(({ key, tensors }) => {
      const base = [number, this.count++].map((part) => String(part).padStart(6, '0')).join('-');
      const members = outputs.map((output) =>
        memberOf(output, tensors.get(output.name) as Tensor, output.name === label),
      );
      members.push(['key.txt', [Buffer.from(textOfKey(key))]]);
      return members.flatMap(([ending, parts]) => blocksOf(`${base}.${ending}`, parts));
    });
    file.write(blocks);
  }

  finish(): void {
    this.packing.file.write([END]);
  }
}
