// Copies what a built package needs to run into a folder: no sources, and none of the build's npm packages.
import { cpSync, existsSync, realpathSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { SetupError } from '../setup/commands.js';
import { readJson } from '../setup/files.js';
import { exitOn, PACKAGE_ROOT } from '../setup/launch.js';
import { manifestOf } from '../setup/node-modules.js';

const SOURCES = /^(bin|scripts|src|native|console|clients\/.*|CMakeLists\.txt|tsconfig.*)$/;
const BUILD_PACKAGES = [
  '@dagrejs/dagre',
  'cmake-js',
  'esbuild',
  'node-addon-api',
  'node-api-headers',
  'preact',
  'uplot',
];
const ADDON = 'build/Release/headrace.node';

/** @typedef {Partial<Record<'dependencies' | 'optionalDependencies' | 'peerDependencies', object>>} Locked */

const { packages } = /** @type {{ packages: Record<string, Locked> }} */ (
  readJson(join(PACKAGE_ROOT, 'package-lock.json'))
);

/**
 * The folder in which Node finds a package, as a list: an optional one may be absent.
 * @param {string} from
 * @param {string} name
 * @returns {string[]}
 */
function locate(from, name) {
  const folder = join(from, 'node_modules', name);
  if (existsSync(join(PACKAGE_ROOT, folder))) return [folder];
  return from === '.' ? [] : locate(dirname(from), name);
}

function runtimePackages() {
  const direct = Object.keys(packages['']?.dependencies ?? {}).filter((name) => !BUILD_PACKAGES.includes(name));
  const folders = new Set(direct.flatMap((name) => locate('.', name)));
  for (const folder of folders) {
    const { dependencies, optionalDependencies, peerDependencies } = packages[folder] ?? {};
    const names = Object.keys({ ...dependencies, ...optionalDependencies, ...peerDependencies });
    for (const found of names.flatMap((name) => locate(folder, name))) folders.add(found);
  }
  return folders;
}

const target = process.argv[2] ?? exitOn(new SetupError('usage: node scripts/image/stage.js FOLDER'));
/** @type {(from: string, to?: string) => void} */
const copy = (from, to = from) =>
  cpSync(realpathSync(resolve(PACKAGE_ROOT, from)), join(target, to), { recursive: true });

const shipped = (manifestOf(PACKAGE_ROOT).files ?? []).filter((path) => !SOURCES.test(path));
for (const path of ['package.json', 'LICENSE', 'dist', ...shipped, ...runtimePackages()]) copy(path);
copy(process.env.HEADRACE_ADDON || ADDON, ADDON);
copy('scripts/image/headrace.js', 'bin/headrace.js');
