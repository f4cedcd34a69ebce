import { atOrdinal, isGzip, openStream } from '../bytes/open.js';
import type { ShardFormat } from '../format.js';
import type { Components } from './components.js';
import { WebdatasetCursor } from './cursor.js';

export const webdatasetFormat = (components: Components): ShardFormat => ({
  async open(file, options) {
    const stream = await openStream(file, options, (head) => (isGzip(head) ? 'gzip' : undefined));
    return atOrdinal(new WebdatasetCursor(stream, components, options.memory), options);
  },
});
