// Wraps one built folder as an npm tarball and as a wheel, and packs the sources that its licences ask for.
import { cpSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { run } from '../setup/commands.js';
import { readJson } from '../setup/files.js';
import { PACKAGE_ROOT } from '../setup/launch.js';
import { OLDEST_GLIBC } from './binaries.js';

const { name, version, description } = /** @type {Record<'name' | 'version' | 'description', string>} */ (
  readJson(join(PACKAGE_ROOT, 'package.json'))
);
const WHEEL_TAG = `py3-none-manylinux_${OLDEST_GLIBC.replace('.', '_')}_x86_64`;

export const OUTPUT = join(PACKAGE_ROOT, 'dist-package');
export const FILES = {
  tarball: `headrace-${version}-linux-x64.tgz`,
  wheel: `headrace-${version}-${WHEEL_TAG}.whl`,
  clientWheel: `headrace-${version}-py3-none-any.whl`,
  sources: `headrace-${version}-library-sources.tar`,
};

/** @type {(archive: string, folder: string, member: string) => Promise<void>} */
const tar = (archive, folder, member) =>
  run([
    ...['tar', '--create', '--auto-compress', '--file', join(OUTPUT, archive), '--directory', folder],
    ...['--sort=name', '--owner=0', '--group=0', '--numeric-owner', '--mode=u+w,go=u,go-w', member],
  ]);

/**
 * The server lies a level down, where npm does not take its node_modules for strays.
 * @param {string} folder holds the server as package/server
 */
export async function makeTarball(folder) {
  const manifest = {
    ...{ name, version, description, license: 'SEE LICENSE IN server/NOTICES.txt' },
    ...{ os: ['linux'], cpu: ['x64'], libc: ['glibc'], bin: { headrace: 'server/bin/headrace' } },
  };
  writeFileSync(join(folder, 'package/package.json'), `${JSON.stringify(manifest, null, 2)}\n`);
  for (const file of ['README.md', 'LICENSE']) cpSync(join(PACKAGE_ROOT, file), join(folder, 'package', file));
  await tar(FILES.tarball, folder, 'package');
}

/**
 * Builds the client's wheel, and then a second one with the server in it.
 * @param {string} python
 * @param {string} server
 * @param {string} folder to work in
 */
export async function makeWheels(python, server, folder) {
  const client = join(folder, 'client');
  for (const path of ['pyproject.toml', 'README.md', 'headrace']) {
    cpSync(join(PACKAGE_ROOT, 'clients/python', path), join(client, path), { recursive: true });
  }
  cpSync(join(PACKAGE_ROOT, 'LICENSE'), join(client, 'LICENSE'));
  const offline = ['--quiet', '--no-deps', '--no-index', '--no-build-isolation', '--no-cache-dir'];
  await run([python, '-I', '-m', 'pip', 'wheel', ...offline, '--wheel-dir', OUTPUT, client]);
  await run([python, '-I', '-m', 'wheel', 'unpack', '--dest', folder, join(OUTPUT, FILES.clientWheel)]);

  const root = join(folder, `headrace-${version}`);
  const info = join(root, `headrace-${version}.dist-info`);
  cpSync(join(server, 'NOTICES.txt'), join(info, 'licenses/NOTICES.txt'));
  await run(['cp', '--archive', server, join(root, 'headrace_server')]);
  cpSync(join(PACKAGE_ROOT, 'scripts/package/headrace_server.py'), join(root, 'headrace_server/__init__.py'));
  writeFileSync(join(info, 'entry_points.txt'), '[console_scripts]\nheadrace = headrace_server:main\n');
  const header = readFileSync(join(info, 'WHEEL'), 'utf8');
  writeFileSync(
    join(info, 'WHEEL'),
    header.replace('Purelib: true', 'Purelib: false').replace('py3-none-any', WHEEL_TAG),
  );
  await run([python, '-I', '-m', 'wheel', 'pack', '--dest-dir', OUTPUT, root]);
}

/**
 * @param {import('./ffmpeg.js').Ffmpeg} ffmpeg
 * @param {{ name: string, recipe: string }[]} libraries from conda-forge, whose recipes hold their patches
 * @param {string} folder to work in
 */
export async function makeSources(ffmpeg, libraries, folder) {
  const root = join(folder, 'library-sources');
  cpSync(ffmpeg.source, join(root, 'ffmpeg'), { recursive: true });
  const quoted = ffmpeg.options.map((option) => `'${option}'`).join(' ');
  writeFileSync(
    join(root, 'ffmpeg/build.sh'),
    `dpkg-source -x *.dsc tree && cd tree && ./configure ${quoted} && make\n`,
  );
  for (const library of libraries) cpSync(library.recipe, join(root, library.name), { recursive: true });
  await tar(FILES.sources, folder, 'library-sources');
}
