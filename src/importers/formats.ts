import type { SpecNode } from '../spec/schema.js';

export const DALI_TYPE = 'application/x-dali';
/** Such a body may be this many times as large as a spec. DALI adds a stack trace to each operator, so RandAugment takes over 1 MiB. */
export const DALI_BULK = 4;

/** A serialized pipeline begins with the tag of its first field, which no text does. */
export const looksLikeDali = (bytes: Uint8Array) => bytes[0] === 0x08;

/** What an importer makes. It is checked like any other spec once the query has had its say. */
export interface Draft {
  /** What its user should know of the import. */
  description?: string;
  batch_size: number;
  seed?: number;
  num_threads?: number;
  prefetch_queue_depth?: number;
  compat?: 'torchvision' | 'transformers' | 'torch';
  nodes: SpecNode[];
  outputs: { name: string; from: string; ragged?: boolean; concat?: boolean }[];
}

/** A body of `{ "model_files": { "config.json": {…}, … } }` has these of a model's files, as far as they exist. */
export const PROCESSOR_FILES = ['processor_config.json', 'preprocessor_config.json', 'video_preprocessor_config.json'];
export const MODEL_CONFIG = 'config.json';
/** All that is read of the model's own config. */
export const MODEL_FIELDS = ['model_type', 'architecture', 'pretrained_cfg'];
