import { SetupError, withLock } from './commands.js';
import { installNodeModules, needsInstall } from './node-modules.js';
import { buildParts, isStale, partsNamed } from './parts.js';
import { isWritable, writableCopy } from './writable-copy.js';

function checkNode() {
  const [major = 0, minor = 0] = process.versions.node.split('.').map(Number);
  if (major > 20 || (major === 20 && minor >= 19)) return;
  throw new SetupError(`Node 20.19 or later is needed, and this is ${process.version}`);
}

/**
 * Installs and builds whatever the named parts lack. When nothing is lacking it only reads files.
 * @param {string} root the package's folder
 * @param {string[]} names
 * @param {{ development?: boolean }} [options] `development` also asks for the npm packages of the tests
 * @returns {Promise<string>} the folder that holds the build
 */
export async function setUp(root, names, { development = false } = {}) {
  checkNode();
  const parts = partsNamed(names);
  const stale = () => parts.filter((part) => isStale(root, part));
  if (!needsInstall(root, development) && stale().length === 0) return root;
  if (!isWritable(root)) return setUp(await writableCopy(root), names);
  // Asks again under the lock: the process that held it may have done the work.
  await withLock(root, async () => {
    if (needsInstall(root, development)) await installNodeModules(root);
    await buildParts(root, stale());
  });
  return root;
}
