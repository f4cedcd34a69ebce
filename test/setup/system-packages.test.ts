import { chmodSync, existsSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import t, { type Test } from 'tap';
import { CUDA_PACKAGES, ENGINE_PACKAGES, ensureSystemPackages, program } from '../../scripts/setup/system-packages.js';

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
  const wanted = [program('cmake', 'cmake', '3.22'), program('make')];
  await t.rejects(ensureSystemPackages(wanted), /these Debian packages: cmake \(3.22 or later\), make$/);
});

t.test("on Ubuntu 22.04's libraries it names each version that it lacks, and installs nothing", async (t) => {
  const calls = recordApt(t);
  const versions = { 'libtiff-4': '4.3.0', libavformat: '58.76.100', libavif: '0.9.3', libheif: '1.15' };
  const cases = Object.entries(versions).map(([name, version]) => `${name}) echo ${version};;`);
  const script = `#!/bin/sh\ncase $2 in ${cases.join(' ')} *) exit 1;; esac\n`;
  writeFileSync(join(process.env.PATH ?? '', 'pkg-config'), script, { mode: 0o755 });
  await t.rejects(
    ensureSystemPackages(ENGINE_PACKAGES, () => []),
    {
      message:
        'building needs libtiff-dev 4.5 or later (found 4.3.0), libavif-dev 0.11 or later (found 0.9.3), ' +
        'libavformat-dev 59.27 or later (found 58.76.100). Upgrade, or install the prebuilt package',
    },
  );
  t.equal(calls(), '');
});

t.test('a version that turns out too old once it is installed is named too', async (t) => {
  const calls = recordApt(t);
  const usable = () => calls().includes('install');
  const version = { needed: '3.22', found: () => (usable() ? '3.9.1' : undefined) };
  await t.rejects(
    ensureSystemPackages([{ name: 'cmake', usable, version }], () => []),
    /needs cmake 3.22 or later \(found 3.9.1\)/,
  );
});

t.test('set-up and the manual know each version that CMake asks for', async (t) => {
  const files = ['CMakeLists.txt', 'native/cuda.cmake', 'native/codecs/optional.cmake'];
  const asked = files.flatMap((file) => readFileSync(file, 'utf8').match(/(?<=\w>=|required\(VERSION )[\d.]+/g) ?? []);
  const versioned = [...ENGINE_PACKAGES, ...CUDA_PACKAGES].filter(({ version }) => version);
  t.ok(asked.length >= 6);
  t.same(
    asked.filter((each) => !versioned.some(({ version }) => version?.needed === each)),
    [],
  );
  const manual = readFileSync('docs/install.md', 'utf8');
  for (const { name, version } of versioned) t.ok(manual.includes(`\`${name}\` ${version?.needed}`), name);
});
