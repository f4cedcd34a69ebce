import { chmodSync, existsSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import t, { type Test } from 'tap';
import { ensureSystemPackages, program } from '../../scripts/setup/system-packages.js';

/** Makes a recording apt-get the only program on the PATH, and gives its record. */
function recordApt(t: Test): () => string {
  const folder = t.testdir({ 'apt-get': '#!/bin/sh\n[ "$1" = --version ] || echo "$*" >> "$0.log"\n' });
  chmodSync(join(folder, 'apt-get'), 0o755);
  symlinkSync('/usr/bin/flock', join(folder, 'flock'));
  process.env.PATH = process.env.TMPDIR = folder;
  const log = join(folder, 'apt-get.log');
  return () => (existsSync(log) ? readFileSync(log, 'utf8') : '');
}

const present = program('nodejs', process.execPath);

t.test('without privileges it prints the command, for the missing packages alone', async (t) => {
  const calls = recordApt(t);
  await t.rejects(
    ensureSystemPackages([present, program('ninja-build', 'ninja'), program('cmake')], () => undefined),
    /sudo apt-get update && sudo apt-get install -y --no-install-recommends ninja-build cmake$/,
  );
  t.equal(calls(), '');
});

t.test('with privileges it installs them, and checks that they work', async (t) => {
  const calls = recordApt(t);
  await ensureSystemPackages([present], () => []);
  t.equal(calls(), '');
  await ensureSystemPackages([present, { name: 'libpng-dev', usable: () => calls().includes('libpng-dev') }], () => []);
  t.equal(calls(), 'update\ninstall -y --no-install-recommends libpng-dev\n');
  await t.rejects(
    ensureSystemPackages([program('cmake')], () => []),
    /still not usable: cmake/,
  );
});

t.test('without apt it names the packages', async (t) => {
  process.env.PATH = t.testdir();
  await t.rejects(ensureSystemPackages([program('cmake')]), /equivalents of these Debian packages: cmake/);
});
