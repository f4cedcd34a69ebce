#!/usr/bin/env node
import { join } from 'node:path';
import { launch, PACKAGE_ROOT } from '../scripts/setup/launch.js';
import { setUp } from '../scripts/setup/set-up.js';

/** Only for the commands that compute here, since it takes minutes and a compiler. */
async function buildEngine() {
  const root = await setUp(PACKAGE_ROOT, ['headrace']);
  // A read-only package is built elsewhere, also where its service was not.
  if (root !== PACKAGE_ROOT) process.env.HEADRACE_ADDON ||= join(root, 'build/Release/headrace.node');
}

const cli = /** @type {{ main(argv: string[], build: typeof buildEngine): Promise<void> }} */ (
  await launch(['service'], 'dist/cli.js')
);
await cli.main(process.argv.slice(2), buildEngine);
