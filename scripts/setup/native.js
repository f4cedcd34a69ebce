import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { availableParallelism, totalmem } from 'node:os';
import { join } from 'node:path';
import { probe, run, say, SetupError } from './commands.js';
import { readJson } from './files.js';
import { packageFolder } from './node-modules.js';
import {
  CUDA_PACKAGES,
  ENGINE_PACKAGES,
  ensureSystemPackages,
  program,
  refuseOldVersions,
  TEST_PACKAGES,
} from './system-packages.js';

/** @typedef {Record<string, string>} Options */

const OPTION_NAMES = ['HEADRACE_CUDA', 'HEADRACE_CUDA_ARCHITECTURES', 'HEADRACE_WERROR'];
const OPTIONS_FILE = 'build/options.json';
const BYTES_PER_COMPILER = 2 ** 30;

/**
 * An option holds until it is given again, as in CMake's cache: a plain start must not undo a chosen build.
 * @param {string} root
 * @returns {Options}
 */
export function buildOptions(root) {
  const options = { .../** @type {Options} */ (readJson(join(root, OPTIONS_FILE))) };
  for (const name of OPTION_NAMES) {
    const value = process.env[name];
    if (value) options[name] = value;
  }
  return options;
}

export function compileJobs() {
  const memory = Math.min(totalmem(), process.constrainedMemory() || Infinity);
  const affordable = Math.max(1, Math.floor(memory / BYTES_PER_COMPILER));
  return process.env.CMAKE_BUILD_PARALLEL_LEVEL || String(Math.min(availableParallelism(), affordable));
}

/** The CUDA compiler, also where NVIDIA's installer left it off the PATH. */
const findNvcc = () =>
  [process.env.CUDACXX, 'nvcc', '/usr/local/cuda/bin/nvcc'].find((path) => path && probe([path, '--version']));

/**
 * Settles what the options leave open about CUDA, and says what the build will lack.
 * @param {Options} options
 * @returns {Promise<Options>}
 */
async function cudaOptions({ HEADRACE_CUDA: choice }) {
  if (choice && /^(off|no|false|0)$/i.test(choice)) {
    say('this build is CPU-only, as HEADRACE_CUDA asks');
    return {};
  }
  const nvcc = findNvcc();
  if (!nvcc) {
    if (choice) throw new SetupError('HEADRACE_CUDA is on, but nvcc was not found; install the CUDA toolkit');
    say('this build is CPU-only: nvcc was not found. With the CUDA toolkit, start once with HEADRACE_CUDA=ON');
    return { HEADRACE_CUDA: 'OFF' };
  }
  refuseOldVersions([program('nvcc', nvcc, '12')]);
  await ensureSystemPackages(CUDA_PACKAGES);
  return { HEADRACE_CUDA: 'ON', ...(nvcc === 'nvcc' ? {} : { CMAKE_CUDA_COMPILER: nvcc }) };
}

/**
 * @param {string} root
 * @param {string[]} targets of CMake
 */
export async function buildNative(root, targets) {
  const forTests = targets.some((target) => target !== 'headrace');
  await ensureSystemPackages([...ENGINE_PACKAGES, ...(forTests ? TEST_PACKAGES : [])]);
  const options = buildOptions(root);
  const defines = Object.entries({ ...options, ...(await cudaOptions(options)) });
  mkdirSync(join(root, 'build'), { recursive: true });
  writeFileSync(join(root, OPTIONS_FILE), JSON.stringify(options));

  say(existsSync(join(root, 'build/build.ninja')) ? 'updating the engine' : 'compiling the engine; this takes minutes');
  const cmakeJs = [process.execPath, join(packageFolder(root, 'cmake-js'), 'bin/cmake-js')];
  const flags = ['--generator=Ninja', '--log-level=error', ...defines.map(([name, value]) => `--CD${name}=${value}`)];
  await run([...cmakeJs, 'configure', ...flags], { cwd: root });
  // cmake-js builds one target a call, which would leave cores idle between them.
  await run(['cmake', '--build', 'build', '--parallel', compileJobs(), '--target', ...targets], { cwd: root });
}
