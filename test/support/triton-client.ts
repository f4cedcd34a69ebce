import { join } from 'node:path';
import { condaFolder } from '../../scripts/setup/conda.js';

const PACKAGES = [
  'python=3.12',
  'tritonclient',
  'geventhttpclient',
  'grpcio',
  'protobuf',
  'python-rapidjson',
  'numpy',
  'pillow',
];

/** A Python that has Triton's own client. `skip` is for tap: the reason, where it cannot be had. */
export async function tritonPython() {
  const folder = await condaFolder('triton-client', PACKAGES);
  return {
    skip: folder === undefined && 'needs tritonclient, which micromamba fetches from conda-forge',
    python: join(folder ?? '', 'bin/python'),
  };
}
