import { parseArgs } from 'node:util';
import { soakPython, soakTypeScript } from './soak/clients.js';
import { soakDamaged } from './soak/damaged.js';
import { soakLive } from './soak/live.js';
import { soakMixed } from './soak/mixed.js';
import { type Outcome, soakCycles, soakFrames, soakGrpc, soakStream } from './soak/parts.js';
import { allHold, formatFinding } from './support/findings.js';
import { count, deviceChoice, runTool, selection } from './support/options.js';
import { startEngine } from './transports/engine.js';

const PARTS = {
  stream: soakStream,
  grpc: soakGrpc,
  python: soakPython,
  typescript: soakTypeScript,
  frames: soakFrames,
  cycles: soakCycles,
  damaged: soakDamaged,
  live: soakLive,
  mixed: soakMixed,
};

const USAGE = `Usage: npm run soak -- [options]

  --device cpu|gpu   Default: the GPU, if there is one
  --parts A,B        Of stream, grpc, python, typescript, frames, cycles, damaged, live, mixed.
                     Default: all but python and mixed
  --stream N         Small frames over WebSocket. Default: 1000000
  --grpc N           The same, each a call over gRPC. Default: 1000000
  --python N         The same, each a call by the Python client. Default: 200000
  --typescript N     The same by the TypeScript client. Default: 200000
  --interpreter PATH For python, one that has NumPy and httpx. Default: python3
  --frames N         1440×2560 frames at the engine. Default: 20000
  --cycles N         Cycles of create, run and destroy. Default: 1000
  --damaged N        Passes over cut and changed files of each format, made by ffmpeg. Default: 200
  --live N           Small live frames, with reconnects and changes of size. Needs ffmpeg. Default: 1000000
  --mixed N          Seconds of hard inputs beside a well-behaved caller. Needs ffmpeg. Default: 600
  --json             One JSON document on stdout, with every reading`;

await runTool(async (args) => {
  const { values } = parseArgs({
    args,
    options: {
      device: { type: 'string' },
      parts: { type: 'string', default: 'stream,grpc,typescript,frames,cycles,damaged,live' },
      stream: { type: 'string', default: '1000000' },
      grpc: { type: 'string', default: '1000000' },
      python: { type: 'string', default: '200000' },
      typescript: { type: 'string', default: '200000' },
      interpreter: { type: 'string', default: 'python3' },
      frames: { type: 'string', default: '20000' },
      cycles: { type: 'string', default: '1000' },
      damaged: { type: 'string', default: '200' },
      live: { type: 'string', default: '1000000' },
      mixed: { type: 'string', default: '600' },
      json: { type: 'boolean' },
      help: { type: 'boolean' },
    },
  });
  if (values.help) throw new Error(USAGE);
  const print = values.json ? console.error : console.log;
  const names = selection('parts', values.parts, Object.keys(PARTS) as (keyof typeof PARTS)[]);
  const parts = names.map((name) => ({ name, size: count(name, values[name]) }));
  const engine = startEngine(deviceChoice(values.device));
  const device = engine.device === 'gpu' ? engine.info.gpus[0]?.name : 'the CPU';

  const outcomes: Record<string, Outcome> = {};
  for (const { name, size } of parts) {
    print(`${name}, on ${device}`);
    const outcome = await PARTS[name](engine, size, values.interpreter);
    outcomes[name] = outcome;
    print(outcome.findings.map(formatFinding).join('\n'));
  }
  if (values.json) console.log(JSON.stringify({ device, parts: outcomes }));
  return Object.values(outcomes).every(({ findings }) => allHold(findings));
});
