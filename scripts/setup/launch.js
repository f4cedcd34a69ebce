import { join, resolve } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { say, SetupError } from './commands.js';
import { setUp } from './set-up.js';

export const PACKAGE_ROOT = resolve(fileURLToPath(import.meta.url), '../../..');

/**
 * @param {unknown} error
 * @returns {never}
 */
export function exitOn(error) {
  if (!(error instanceof SetupError)) throw error;
  say(error.message);
  process.exit(1);
}

/** @param {string[]} parts */
export function setUpOrExit(parts) {
  return setUp(PACKAGE_ROOT, parts).catch(exitOn);
}

/**
 * Builds what is missing, then imports `entry` into this process, so that signals reach it.
 * @param {string[]} parts
 * @param {string} entry
 * @returns {Promise<unknown>}
 */
export async function launch(parts, entry) {
  const root = await setUpOrExit(parts);
  return import(pathToFileURL(join(root, entry)).href);
}
