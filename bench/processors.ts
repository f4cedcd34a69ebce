import { deviceChoice } from './support/options.js';
import { runPythonTool } from './support/python-tool.js';
import { withClient } from './support/python.js';
import { Server } from './support/server.js';

const USAGE = `Compares imported processors with transformers at its best tuning.

Usage: npm run bench:processors -- PHOTO_FOLDER [options]

  --python PATH   An interpreter with transformers 5 and torchvision; python3 by default
  --device NAME   cpu, the default, or gpu
  --models LIST   Of qwen2-vl, gemma3, siglip2 and whisper; all by default
  --parts LIST    Of latency and load; both by default
  --seconds N     Of each measurement; 2 by default`;

await runPythonTool(USAGE, ['device', 'models', 'parts', 'seconds'], (runScript, { device }) =>
  Server.with(deviceChoice(device) ?? 'cpu', async ({ origin }) =>
    runScript('processors/measure_processors.py', origin, { ...withClient, HF_HUB_OFFLINE: '1' }),
  ),
);
