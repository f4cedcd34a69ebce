// Gathers Node, the addon and every library that they load into a folder that runs from any place, on glibc alone.
import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, readFileSync, realpathSync, writeFileSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { SetupError } from '../setup/commands.js';
import { listFiles } from '../setup/files.js';

export const OLDEST_GLIBC = '2.28';
const PART_OF_GLIBC = /^(lib(c|m|dl|rt|pthread|util|resolv)|ld-linux-x86-64)\.so\.\d$/;
/** These come with the GPU's driver. */
const PART_OF_DRIVER = /^lib(cuda|nvcuvid|nvidia-[\w-]+)\.so/;
/** Not a folder that some user could create, since libheif would load plugins from it, and OpenSSL its settings. */
const NOWHERE = '/nonexistent';

/** @type {(file: string, ...args: string[]) => string} */
const output = (file, ...args) => execFileSync(file, args, { encoding: 'utf8', env: { ...process.env, LC_ALL: 'C' } });

/**
 * @param {string} readelf
 * @param {string} file
 */
function requirementsOf(readelf, file) {
  const text = output(readelf, '--wide', '--dynamic', '--version-info', file);
  return {
    libraries: [...text.matchAll(/\(NEEDED\).*\[(.+)\]/g)].map(([, name = '']) => name),
    glibc: [...text.matchAll(/Name: GLIBC_(\S+) +Flags/g)].map(([, version = '']) => version),
  };
}

/**
 * Replaces a folder in each C string of a binary. The string keeps its place, and zeros fill what it no longer needs.
 * @param {Buffer} binary
 * @param {string} folder
 */
export function forgetFolder(binary, folder) {
  for (let at = binary.indexOf(folder); at >= 0; at = binary.indexOf(folder, at + 1)) {
    const end = binary.indexOf(0, at);
    const text = binary.toString('utf8', at, end).replaceAll(folder, NOWHERE);
    binary.fill(0, at, end).write(text, at, end - at);
  }
  return binary;
}

/**
 * The libraries that the addon loads at first use, which only its strings name.
 * @param {string} addon
 */
function loadedLater(addon) {
  const names = readFileSync(addon, 'latin1').match(/lib[\w+-]+\.so\.\d+(?=\0)/g) ?? [];
  return names.filter((name) => !PART_OF_DRIVER.test(name));
}

/**
 * @param {import('./toolchain.js').Toolchain} toolchain
 * @param {{ addon: string, libraryFolders: string[], server: string }} places
 * @returns {string[]} the files that were taken, apart from the addon
 */
export function copyBinaries({ prefix, tool }, { addon, libraryFolders, server }) {
  const node = join(prefix, 'bin/node');
  const sources = new Map([
    ['bin/node', node],
    ['build/Release/headrace.node', addon],
  ]);
  for (const [path, source] of sources) {
    const { libraries } = requirementsOf(tool('readelf'), source);
    for (const name of [...libraries, ...(source === addon ? loadedLater(addon) : [])]) {
      if (PART_OF_GLIBC.test(name)) continue;
      const found = libraryFolders.map((folder) => join(folder, name)).find(existsSync);
      if (!found) throw new SetupError(`${path} needs ${name}, which scripts/package/toolchain.txt does not bring`);
      sources.set(`lib/${name}`, realpathSync(found));
    }
    const target = join(server, path);
    mkdirSync(dirname(target), { recursive: true });
    output(tool('strip'), '--strip-unneeded', '-o', target, source);
    // RPATH, unlike RUNPATH, goes before LD_LIBRARY_PATH, which on a GPU host often names other copies of these.
    const toLibraries = relative(dirname(target), join(server, 'lib'));
    output(join(prefix, 'bin/patchelf'), '--force-rpath', '--set-rpath', `$ORIGIN/${toLibraries}`, target);
    writeFileSync(target, forgetFolder(readFileSync(target), prefix));
  }
  return [...sources.values()].filter((source) => source !== addon);
}

/**
 * Checks each binary in a folder, also those that npm packages bring.
 * @param {string} readelf
 * @param {string} server
 */
export function checkBinaries(readelf, server) {
  const faults = listFiles(server, ['.'])
    .filter((path) => /\.so\b|\.node$|^bin\/node$/.test(path))
    .flatMap((path) => {
      const { libraries, glibc } = requirementsOf(readelf, join(server, path));
      const absent = libraries.filter((name) => !PART_OF_GLIBC.test(name) && !existsSync(join(server, 'lib', name)));
      const newer = glibc.filter((version) => version.localeCompare(OLDEST_GLIBC, 'en', { numeric: true }) > 0);
      return [...absent, ...newer.map((version) => `glibc ${version}`)].map((need) => `${path} needs ${need}`);
    });
  if (faults.length > 0) throw new SetupError(`more than glibc ${OLDEST_GLIBC} is needed: ${faults.join('; ')}`);
}
