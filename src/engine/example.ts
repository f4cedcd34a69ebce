import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { messageOf } from '../errors.js';
import { parseJson } from '../json.js';
import { packageRoot } from '../package.js';
import type { Log } from '../store/spec-store.js';
import type { Registry } from './registry.js';

/** Gives a newcomer something to post a photo to. It is an ordinary pipeline, so once deleted it stays so. */
export async function addExample(registry: Registry, log: Log): Promise<void> {
  try {
    await registry.put('classify', parseJson(await readFile(join(packageRoot, 'examples', 'classify.json'))));
  } catch (error) {
    log.warn({ reason: messageOf(error) }, 'The classify example could not be added');
  }
}
