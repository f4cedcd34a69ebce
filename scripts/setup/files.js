import { createHash } from 'node:crypto';
import { existsSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';

/** @param {string} path */
export function readIfThere(path) {
  return existsSync(path) ? readFileSync(path, 'utf8') : undefined;
}

/**
 * @param {string} path
 * @returns {unknown}
 */
export function readJson(path) {
  return JSON.parse(readIfThere(path) ?? '{}');
}

/**
 * The files at or under `paths`, relative to `root`, in a fixed order. Editors' hidden files are left out.
 * @param {string} root
 * @param {string[]} paths
 * @returns {string[]}
 */
export function listFiles(root, paths) {
  return paths.flatMap((path) => {
    const stats = statSync(join(root, path), { throwIfNoEntry: false });
    if (!stats?.isDirectory()) return stats ? [path] : [];
    const names = readdirSync(join(root, path)).filter((name) => !name.startsWith('.') && name !== '__pycache__');
    return names.sort().flatMap((name) => listFiles(root, [join(path, name)]));
  });
}

/**
 * By content, since copying a package or an image layer changes times.
 * @param {string} root
 * @param {string[]} paths
 */
export function fingerprint(root, paths) {
  const hash = createHash('sha256');
  for (const file of listFiles(root, paths)) hash.update(`\0${file}\0`).update(readFileSync(join(root, file)));
  return hash.digest('hex');
}

/** @param {string} name */
export function cacheFolder(name) {
  return join(process.env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'headrace', name);
}
