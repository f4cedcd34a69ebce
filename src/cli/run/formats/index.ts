import type { Packer, Packing } from './packer.js';

export type ShardFormat = 'tar' | 'parquet' | 'safetensors';

/** A format's library is loaded only if it is used. */
export async function packerFor(format: ShardFormat | 'npy', packing: Packing): Promise<Packer> {
  if (format === 'tar') return new (await import('./tar.js')).Tar(packing);
  if (format === 'parquet') return new (await import('./parquet.js')).Parquet(packing);
  const { Npy, Safetensors } = await import('./arrays.js');
  return format === 'npy' ? new Npy(packing) : new Safetensors(packing);
}
