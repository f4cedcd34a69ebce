import { closeSync, fsyncSync, openSync, readdirSync, readSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { MIB } from './case.js';

/**
 * Leaves every file cached and clean, so that neither side waits for storage or competes with write-back. Call it
 * before each run, since some kernels drop pages that lie unused for a minute.
 */
export function warmPageCache(folder: string): void {
  const buffer = Buffer.alloc(MIB);
  for (const name of readdirSync(folder, { recursive: true, encoding: 'utf8' })) {
    if (!statSync(join(folder, name)).isFile()) continue;
    const file = openSync(join(folder, name), 'r');
    fsyncSync(file);
    while (readSync(file, buffer) > 0);
    closeSync(file);
  }
}
