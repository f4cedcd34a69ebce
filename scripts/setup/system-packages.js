import { tmpdir } from 'node:os';
import { probe, run, say, SetupError, withLock } from './commands.js';

/**
 * A Debian package, and a test of whether its job is done already, by whatever means.
 * @typedef {object} Requirement
 * @property {string} name
 * @property {() => boolean} usable
 * @property {{ needed: string, found: () => string | undefined }} [version] for one that may be too old
 */

/** @type {(name: string, printVersion: string[], needed?: string) => Requirement} */
const versioned = (name, printVersion, needed) => ({
  name,
  usable: () => probe(printVersion) !== undefined,
  ...(needed && { version: { needed, found: () => probe(printVersion)?.match(/\d+(\.\d+)+/)?.[0] } }),
});

/** @type {(name: string, program?: string, needed?: string) => Requirement} */
export const program = (name, file = name, needed) => versioned(name, [file, '--version'], needed);

/** @type {(name: string, module: string, needed?: string) => Requirement} */
const library = (name, module, needed) => versioned(name, ['pkg-config', '--modversion', module], needed);

const compiler = process.env.CXX || 'g++';

/** @type {(name: string, file: string) => Requirement} */
const header = (name, file) => ({
  name,
  usable: () => probe([compiler, '-M', '-x', 'c++', '-'], `#include <${file}>`) !== undefined,
});

export const ENGINE_PACKAGES = [
  program('g++', compiler, '11'),
  program('cmake', 'cmake', '3.22'),
  program('ninja-build', 'ninja'),
  program('pkg-config'),
  library('libjpeg-dev', 'libjpeg'),
  library('libpng-dev', 'libpng'),
  library('libdeflate-dev', 'libdeflate'),
  library('libwebp-dev', 'libwebp'),
  library('libtiff-dev', 'libtiff-4', '4.5'),
  header('libgif-dev', 'gif_lib.h'),
  library('libavif-dev', 'libavif', '0.11'),
  library('libheif-dev', 'libheif', '1.15'),
  library('libopenjp2-7-dev', 'libopenjp2', '2.5'),
  library('libhwy-dev', 'libhwy', '1.0'),
  header('libsnappy-dev', 'snappy.h'),
  library('libzstd-dev', 'libzstd'),
  library('liblz4-dev', 'liblz4'),
  library('libbrotli-dev', 'libbrotlidec'),
  library('zlib1g-dev', 'zlib'),
  library('libavformat-dev', 'libavformat', '59.27'),
];

/** The headers of the GPU's video engines. */
export const CUDA_PACKAGES = [library('libffmpeg-nvenc-dev', 'ffnvcodec', '11')];

export const TEST_PACKAGES = [header('doctest-dev', 'doctest/doctest.h')];

/** The words that run a command as root without asking, or undefined if there are none. */
function asRoot() {
  if (process.getuid?.() === 0) return [];
  return probe(['sudo', '-n', 'apt-get', '--version']) === undefined ? undefined : ['sudo', '-n'];
}

/**
 * Installing cannot cure these, so they are refused before anything else is tried.
 * @param {Requirement[]} requirements
 */
export function refuseOldVersions(requirements) {
  const old = requirements.flatMap(({ name, version }) => {
    const found = version?.found();
    const isOld = version && found && found.localeCompare(version.needed, 'en', { numeric: true }) < 0;
    return isOld ? [`${name} ${version.needed} or later (found ${found})`] : [];
  });
  if (old.length === 0) return;
  throw new SetupError(
    `building needs ${old.join(', ')}. Upgrade, or install the prebuilt package, which needs only glibc 2.28`,
  );
}

/**
 * @param {Requirement[]} requirements
 * @param {() => string[] | undefined} [privilege]
 */
export async function ensureSystemPackages(requirements, privilege = asRoot) {
  const missing = () => requirements.filter(({ usable }) => !usable()).map(({ name }) => name);
  refuseOldVersions(requirements);
  const names = missing();
  if (names.length === 0) return;
  if (probe(['apt-get', '--version']) === undefined) {
    const wanted = requirements
      .filter(({ name }) => names.includes(name))
      .map(({ name, version }) => (version ? `${name} (${version.needed} or later)` : name));
    throw new SetupError(`install your system's equivalents of these Debian packages: ${wanted.join(', ')}`);
  }
  const install = ['apt-get', 'install', '-y', '--no-install-recommends', ...names];
  const prefix = privilege();
  if (!prefix) {
    throw new SetupError(
      `system packages are missing. Run this, then start again: sudo apt-get update && sudo ${install.join(' ')}`,
    );
  }
  // apt-get fails rather than wait for another.
  await withLock(tmpdir(), async () => {
    if (missing().length === 0) return;
    say(`installing ${names.join(' ')}`);
    // One broken third-party source fails the update, though the lists that matter arrived.
    await run([...prefix, 'apt-get', 'update']).catch(() => say('going on with the package lists at hand'));
    await run([...prefix, ...install], { env: { DEBIAN_FRONTEND: 'noninteractive' } });
  });
  const left = missing();
  if (left.length > 0) throw new SetupError(`installed, but still not usable: ${left.join(' ')}`);
  refuseOldVersions(requirements);
}
