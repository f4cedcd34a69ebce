import { dirname, join } from 'node:path';
import { probe } from './commands.js';
import { condaFolder } from './conda.js';
import { listFiles } from './files.js';

/** The CUDA compiler, also where NVIDIA's installer left it off the PATH. */
export function findNvcc() {
  for (const path of [process.env.CUDACXX, 'nvcc', '/usr/local/cuda/bin/nvcc']) {
    const major = path && /release (\d+)/.exec(probe([path, '--version']) ?? '')?.[1];
    if (major) return { path, major };
  }
  return undefined;
}

/** @param {string} nvcc */
export function toolkitHasNvjpeg(nvcc) {
  return probe([nvcc, '-M', '-x', 'cu', '-include', 'nvjpeg.h', '/dev/null']) !== undefined;
}

/**
 * The folder of a fetched nvjpeg.h. The library itself is loaded at run time, so the header is enough.
 * @param {string} major the toolkit's version
 */
export async function fetchNvjpegHeader(major) {
  const folder = await condaFolder(`nvjpeg-${major}`, ['--no-deps', `libnvjpeg-dev=${major}`]);
  if (!folder) return undefined;
  const header = listFiles(folder, ['targets', 'include']).find((file) => file.endsWith('/nvjpeg.h'));
  return header && dirname(join(folder, header));
}
