import { condaFolder } from './conda.js';

const CLIENT = ['numpy', 'httpx', 'pytest', 'pip', 'setuptools'];

/** The linters and all that the client's tests need, on the oldest Python that the client supports. */
export const pythonFolder = () => condaFolder('python', ['python=3.10', ...CLIENT, 'ruff', 'mypy']);

export const pyTorchFolder = () =>
  condaFolder('pytorch', ['python=3.13', ...CLIENT, 'pytorch-cpu', 'pytorch-lightning', 'accelerate', 'mypy']);

export const jaxFolder = () => condaFolder('jax', ['python=3.12', ...CLIENT, 'jax', 'jaxlib=*=cpu*']);

const RAY_DATA = ['ray-core', 'pandas<3', 'pyarrow-core=*=*cpu', 'libparquet', 'libarrow-dataset', 'fsspec'];

export const rayFolder = () => condaFolder('ray', ['python=3.12', ...CLIENT, ...RAY_DATA, 'mypy']);

const PROCESSORS = ['pytorch-cpu', 'torchvision', 'transformers=5.17', 'timm', 'pillow', 'safetensors', 'av'];

/** The libraries that imported processors are compared with. `transformers` reads clips through PyAV. */
export const transformersFolder = () => condaFolder('transformers', ['python=3.12', ...CLIENT, ...PROCESSORS, 'mypy']);

const PEERS = ['python=3.11', 'numpy', 'pillow', 'safetensors'];

export const daliFolder = () => condaFolder('peer-dali', [...PEERS, 'nvidia-dali-python=1.53', 'httpx', 'pyarrow']);

export const pillowFolder = () => condaFolder('peer-pillow', [...PEERS, 'transformers', 'py-opencv=*=headless*']);
