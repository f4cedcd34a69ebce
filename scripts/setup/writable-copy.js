import { createHash } from 'node:crypto';
import * as fs from 'node:fs';
import { dirname, join } from 'node:path';
import { withLock } from './commands.js';
import { cacheFolder, listFiles } from './files.js';
import { manifestOf, packageFolder } from './node-modules.js';

/** @param {string} folder */
export function isWritable(folder) {
  try {
    fs.accessSync(folder, fs.constants.W_OK);
    return true;
  } catch {
    return false;
  }
}

/**
 * Mirrors a read-only package in the cache folder, where it can be built. Unchanged files keep their
 * times, so an upgrade compiles only what changed.
 * @param {string} root
 */
export async function writableCopy(root) {
  const copy = cacheFolder(`package-${createHash('sha256').update(root).digest('hex').slice(0, 12)}`);
  const { files = [], dependencies = {} } = manifestOf(root);
  const paths = ['package.json', ...files];
  fs.mkdirSync(copy, { recursive: true });
  await withLock(copy, async () => {
    const wanted = new Set(listFiles(root, paths));
    for (const file of listFiles(copy, paths)) if (!wanted.has(file)) fs.rmSync(join(copy, file));
    for (const file of wanted) {
      const [content, target] = [fs.readFileSync(join(root, file)), join(copy, file)];
      if (fs.existsSync(target) && content.equals(fs.readFileSync(target))) continue;
      fs.mkdirSync(dirname(target), { recursive: true });
      fs.writeFileSync(target, content);
    }
    for (const name of Object.keys(dependencies)) {
      const [folder, link] = [packageFolder(root, name), join(copy, 'node_modules', name)];
      if (fs.existsSync(link) && fs.realpathSync(link) === folder) continue;
      fs.rmSync(link, { force: true });
      fs.mkdirSync(dirname(link), { recursive: true });
      fs.symlinkSync(folder, link);
    }
  });
  return copy;
}
