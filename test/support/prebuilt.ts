import { execFile } from 'node:child_process';
import { existsSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import type { Test } from 'tap';
import { FILES, OUTPUT } from '../../scripts/package/archives.js';

/** For tap's `skip` option. The tests take the packages as they are, since making them takes many minutes. */
export const withoutPackages = !existsSync(join(OUTPUT, FILES.wheel)) && 'needs "npm run package" first';

export const withoutRoot = process.getuid?.() !== 0 && 'needs root, to mount and to change the root folder';

export const output = async (file: string, args: string[], env = process.env) =>
  (await promisify(execFile)(file, args, { env, maxBuffer: 2 ** 26 })).stdout;

/** Outside the checkout, where Node would find the checkout's packages. */
export function scratchFolder(t: Test): string {
  const folder = mkdtempSync(join(tmpdir(), 'headrace-prebuilt-'));
  t.teardown(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}
