import { runPythonTool } from './support/python-tool.js';

const USAGE = `Times "headrace run" as it writes shards, beside Pillow or DALI, and measures its memory.

Usage: npm run bench:offline -- PHOTO_FOLDER [options]

  --python PATH    An interpreter with NumPy, and Pillow or DALI; python3 by default
  --parts LIST     Of pillow, memory and dali, which needs a GPU; the first two by default
  --files N        Of each run; 2,000 for pillow, 10,000 and ten times that for memory, and 60,000 for dali
  --rounds N       The best of so many runs counts; 2 by default
  --scratch PATH   For inputs and shards; /dev/shm by default`;

await runPythonTool(USAGE, ['parts', 'files', 'rounds', 'scratch'], async (runScript) =>
  runScript('offline/measure_offline.py', process.execPath),
);
