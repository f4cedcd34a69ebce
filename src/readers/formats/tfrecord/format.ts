import { atOrdinal, isGzip, isZlib, openStream } from '../bytes/open.js';
import type { ShardFormat } from '../format.js';
import { TfrecordCursor } from './cursor.js';
import type { Feature } from './features.js';
import { checksumHolds, HEADER_BYTES, LENGTH_BYTES } from './framing.js';

export const tfrecordFormat = (features: Feature[]): ShardFormat => ({
  async open(file, options) {
    const { memory, offset, ordinal } = options;
    const stream = await openStream(file, options, (head) => {
      // A record's length can look like either magic number.
      if (head.length >= HEADER_BYTES && checksumHolds(memory.addon, head, 0, LENGTH_BYTES)) return undefined;
      return isGzip(head) ? 'gzip' : isZlib(head) ? 'zlib' : undefined;
    });
    return atOrdinal(new TfrecordCursor(stream, features, memory, offset === 0 ? 0 : ordinal), options);
  },
});
