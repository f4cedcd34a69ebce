import type { OpenFile } from '../formats/packer.js';

/** A file that nobody sees until it is published. */
export interface Draft {
  file: OpenFile;
  /** Where its bytes lie meanwhile, for a message about that disk. */
  place: string;
  /** It takes its name whole, in place of any file that had it. Other drafts of that name go, whoever began them. */
  publish(): Promise<void>;
  /** Always call it in the end. */
  discard(): Promise<void>;
}

/** A folder, or a prefix in S3, that several workers write to at once. Names are relative to it. */
export interface Store {
  /** A local folder for temporary files. It exists once there is a draft. */
  readonly scratch: string;
  pathOf(name: string): string;
  /** The size of each file in the folder, which may be missing. */
  list(folder: string): Promise<Map<string, number>>;
  sizeOf(name: string): Promise<number | undefined>;
  read(name: string): Promise<string | undefined>;
  /** The file appears whole. */
  write(name: string, text: string): Promise<void>;
  /** As `write`, but a file that is there stays. */
  create(name: string, text: string): Promise<void>;
  remove(name: string): Promise<void>;
  draft(name: string): Promise<Draft>;
  /** Removes the drafts of names that begin so, as workers that were killed leave them. */
  sweep(start: string): Promise<void>;
}

/** The folder of a job's own records. Tools that read a folder of Parquet files pass over names that begin with "_". */
export const RECORDS = '_headrace';
