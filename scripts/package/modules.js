// The npm packages that a built server runs on.
import { cpSync, existsSync, realpathSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { readJson } from '../setup/files.js';
import { PACKAGE_ROOT } from '../setup/launch.js';

const BUILD_TOOLS = ['cmake-js', 'esbuild'];
/** Their code is within the console's bundle or the addon. */
const COMPILED_IN = ['@dagrejs/dagre', 'node-addon-api', 'node-api-headers', 'preact', 'uplot'];
/** Types, source maps, manuals, tests, and binaries for other systems, which would only slow an install. */
const NEVER_READ =
  /\.([cm]?ts|map|md|bare)$|(^|\/)(node_modules|dist-types|prebuilds\/(?!linux-x64)[^/]+)$|^(tests?|docs|examples?|benchmarks?|\.github)$/;

/** @typedef {Partial<Record<'dependencies' | 'optionalDependencies' | 'peerDependencies', object>>} Locked */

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

/** The folders, under the checkout, of the packages that are copied and of those that are compiled in. */
export function shippedModules() {
  const { packages } = /** @type {{ packages: Record<string, Locked & { dev?: boolean }> }} */ (
    readJson(join(PACKAGE_ROOT, 'package-lock.json'))
  );
  /** @param {string[]} direct */
  const withDependencies = (direct) => {
    const folders = new Set(direct.flatMap((name) => locate('.', name)));
    for (const folder of folders) {
      const { dependencies, optionalDependencies, peerDependencies } = packages[folder] ?? {};
      const names = Object.keys({ ...dependencies, ...optionalDependencies, ...peerDependencies });
      for (const found of names.flatMap((name) => locate(folder, name))) {
        if (!packages[found]?.dev && !found.includes('/@types/')) folders.add(found);
      }
    }
    return [...folders];
  };
  const others = [...BUILD_TOOLS, ...COMPILED_IN];
  const direct = Object.keys(packages['']?.dependencies ?? {}).filter((name) => !others.includes(name));
  return { copied: withDependencies(direct), compiledIn: withDependencies(COMPILED_IN) };
}

/**
 * @param {string[]} folders
 * @param {string} server
 */
export function copyModules(folders, server) {
  for (const folder of folders) {
    const from = realpathSync(join(PACKAGE_ROOT, folder));
    cpSync(from, join(server, folder), { recursive: true, filter: (path) => !NEVER_READ.test(relative(from, path)) });
  }
}
