import { join } from 'node:path';
import { SetupError } from '../setup/commands.js';
import { condaFolder } from '../setup/conda.js';
import { fingerprint } from '../setup/files.js';
import { PACKAGE_ROOT } from '../setup/launch.js';

const SPECS = 'scripts/package/toolchain.txt';

/**
 * @typedef {object} Toolchain
 * @property {string} prefix the folder that holds its programs, headers and libraries
 * @property {(name: string) => string} tool the path of a compiler or of one of binutils
 * @property {NodeJS.ProcessEnv} env which points a build at these, in place of the system's
 */

/** @returns {Promise<Toolchain>} */
export async function fetchToolchain() {
  if (process.arch !== 'x64') throw new SetupError(`the package is made on and for x86-64, not ${process.arch}`);
  const name = `toolchain-${fingerprint(PACKAGE_ROOT, [SPECS]).slice(0, 8)}`;
  const prefix = await condaFolder(name, ['--file', join(PACKAGE_ROOT, SPECS)]);
  if (!prefix) throw new SetupError('packaging needs micromamba on the PATH, and conda-forge within reach');
  const tool = (/** @type {string} */ program) => join(prefix, 'bin', `x86_64-conda-linux-gnu-${program}`);
  const flags = `-isystem ${prefix}/include`;
  const env = {
    PATH: `${prefix}/bin:${process.env.PATH}`,
    CC: tool('gcc'),
    CXX: tool('g++'),
    CUDACXX: join(prefix, 'bin/nvcc'),
    CUDAHOSTCXX: tool('g++'),
    CFLAGS: flags,
    CXXFLAGS: flags,
    LDFLAGS: `-L${prefix}/lib -Wl,-rpath-link,${prefix}/lib -Wl,--as-needed,-z,relro,-z,now`,
    PKG_CONFIG_LIBDIR: `${prefix}/lib/pkgconfig:${prefix}/share/pkgconfig`,
    PKG_CONFIG_PATH: '',
  };
  return { prefix, tool, env };
}
