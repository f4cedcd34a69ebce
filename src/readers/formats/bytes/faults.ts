import { formatBytes } from '../../../wording.js';
import { type DataErrorCode, fileError } from '../../errors.js';
import type { ReaderMemory } from '../../memory.js';
import type { ByteStream } from './byte-stream.js';

/** Reads: "a.tar" has `subject` at offset N `what`. */
export const faultAt = (code: DataErrorCode, stream: ByteStream, offset: number, subject: string, what: string) =>
  fileError(code, stream.name, `has ${subject} at offset ${offset}${stream.offsetNote} ${what}`);

export const truncatedAt = (stream: ByteStream, offset: number, subject: string) =>
  fileError('corrupt_file', stream.name, `is truncated: it ends in ${subject} at offset ${offset}${stream.offsetNote}`);

export const overLimit = (bytes: number, { maxBlockBytes }: ReaderMemory) =>
  `that needs ${formatBytes(bytes)}, over the limit of ${formatBytes(maxBlockBytes)}; raise HEADRACE_HOST_MEMORY_LIMIT`;
