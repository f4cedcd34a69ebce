import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { packageRoot } from '../../src/package.js';

/** Written by test/deep/peers/dali_pipelines.py and pillow_processors.py. */
export const FIXTURES = join(packageRoot, 'test/fixtures/imports');

export const fixture = (name: string) => readFileSync(join(FIXTURES, name));
