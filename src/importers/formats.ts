import type { SpecNode } from '../spec/schema.js';

export const DALI_TYPE = 'application/x-dali';

/** A serialized pipeline begins with the tag of its first field, which no text does. */
export const looksLikeDali = (bytes: Uint8Array) => bytes[0] === 0x08;

/** What an importer makes. It is checked like any other spec once the query has had its say. */
export interface Draft {
  batch_size: number;
  seed?: number;
  num_threads?: number;
  prefetch_queue_depth?: number;
  compat?: 'transformers' | 'torch';
  nodes: SpecNode[];
  outputs: { name: string; from: string; ragged?: boolean; concat?: boolean }[];
}
