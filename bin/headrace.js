#!/usr/bin/env node
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { SetupError } from '../scripts/setup/commands.js';
import { exitOn, PACKAGE_ROOT } from '../scripts/setup/launch.js';
import { printable } from '../scripts/setup/printable.js';
import { setUp } from '../scripts/setup/set-up.js';

const argv = process.argv.slice(2);

/** Only for the commands that compute here, since it takes minutes and a compiler. */
async function buildEngine() {
  const root = await setUp(PACKAGE_ROOT, ['headrace']);
  // A read-only package is built elsewhere, also where its service was not.
  if (root !== PACKAGE_ROOT) process.env.HEADRACE_ADDON ||= join(root, 'build/Release/headrace.node');
}

const root = await setUp(PACKAGE_ROOT, ['service']).catch((/** @type {unknown} */ error) => {
  if (error instanceof SetupError && argv.includes('--json')) {
    console.log(printable(JSON.stringify({ error: { code: 'failed', detail: error.message } })));
  }
  return exitOn(error);
});

/** @type {unknown} */
const cli = await import(pathToFileURL(join(root, 'dist/cli.js')).href);
await /** @type {{ main(argv: string[], build: typeof buildEngine): Promise<void> }} */ (cli).main(argv, buildEngine);
