import { existsSync, realpathSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { run, say, SetupError } from './commands.js';
import { readJson } from './files.js';

/**
 * @typedef {object} Manifest
 * @property {string} [version]
 * @property {string[]} [files]
 * @property {Record<string, string>} [dependencies]
 * @property {Record<string, string>} [devDependencies]
 */

/** @param {string} folder */
export function manifestOf(folder) {
  return /** @type {Manifest} */ (readJson(join(folder, 'package.json')));
}

/**
 * The folder of a package as seen from `root`; npm may have hoisted it.
 * @param {string} root
 * @param {string} name
 * @returns {string | undefined}
 */
function findPackage(root, name) {
  const folder = join(root, 'node_modules', name);
  if (existsSync(join(folder, 'package.json'))) return realpathSync(folder);
  return dirname(root) === root ? undefined : findPackage(dirname(root), name);
}

/**
 * @param {string} root
 * @param {string} name
 */
export function packageFolder(root, name) {
  const folder = findPackage(root, name);
  if (!folder) throw new SetupError(`the npm package ${name} is missing; install headrace again`);
  return folder;
}

/**
 * Whether a checkout's packages differ from its lock file. An installed package has no lock file,
 * and npm has seen to its dependencies.
 * @param {string} root
 * @param {boolean} development
 */
export function needsInstall(root, development) {
  const lock = /** @type {{ packages?: Record<string, Manifest> }} */ (readJson(join(root, 'package-lock.json')));
  const { dependencies, devDependencies } = manifestOf(root);
  return Object.keys({ ...dependencies, ...(development ? devDependencies : {}) }).some((name) => {
    const path = `node_modules/${name}`;
    return lock.packages && manifestOf(join(root, path)).version !== lock.packages[path]?.version;
  });
}

/** @param {string} root */
export async function installNodeModules(root) {
  say('installing npm packages');
  // No dependency needs its install script, and bufferutil's could download Node's headers.
  await run(['npm', 'ci', '--include=dev', '--ignore-scripts', '--no-audit', '--no-fund'], { cwd: root });
}
