import { join } from 'node:path';
import { run, say } from '../setup/commands.js';
import { PACKAGE_ROOT } from '../setup/launch.js';
import { compileJobs } from '../setup/native.js';
import { packageFolder } from '../setup/node-modules.js';

// A kernel runs on every later GPU of its major version, so 80 also serves 86 and 89, and 100 and 120 their successors.
// Hopper's PTX is kept, and the driver compiles it for any other new GPU.
const ARCHITECTURES = '75-real;80-real;90';
// The kernels use nothing that is new in Blackwell, so that PTX is assembled for it too, which saves two compilations.
const BLACKWELL = ['sm_100', 'sm_120'].map((code) => `-gencode=arch=compute_90,code=${code}`);

/**
 * @param {import('./toolchain.js').Toolchain} toolchain
 * @param {import('./ffmpeg.js').Ffmpeg} ffmpeg
 * @param {string} folder
 * @returns {Promise<string>} the addon's path
 */
export async function buildEngine(toolchain, ffmpeg, folder) {
  const headers = [
    join(packageFolder(PACKAGE_ROOT, 'node-api-headers'), 'include'),
    packageFolder(PACKAGE_ROOT, 'node-addon-api'),
  ];
  const defines = {
    CMAKE_BUILD_TYPE: 'Release',
    CMAKE_JS_INC: headers.join(';'),
    CMAKE_CUDA_FLAGS: [...BLACKWELL, '--compress-mode=size'].join(' '),
    HEADRACE_CUDA: 'ON',
    HEADRACE_CUDA_ARCHITECTURES: ARCHITECTURES,
    HEADRACE_CUDA_LINE_INFO: 'OFF',
  };
  const env = {
    ...toolchain.env,
    PKG_CONFIG_PATH: join(ffmpeg.prefix, 'lib/pkgconfig'),
    // The operators' kernels are one unit, which would otherwise be compiled for one architecture at a time.
    NVCC_APPEND_FLAGS: `--threads=${compileJobs()}`,
  };
  const flags = Object.entries(defines).map(([name, value]) => `-D${name}=${value}`);
  say('compiling the engine for every GPU; the first time, this takes many minutes');
  await run(['cmake', '-S', PACKAGE_ROOT, '-B', folder, '-G', 'Ninja', '--log-level=warning', ...flags], { env });
  await run(['cmake', '--build', folder, '--parallel', compileJobs(), '--target', 'headrace'], { env });
  return join(folder, 'headrace.node');
}
