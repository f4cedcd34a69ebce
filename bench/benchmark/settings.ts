import { parseArgs } from 'node:util';
import { cpuCount } from '#src/settings/system-limits.js';
import { chooseCases } from '../cases/catalogue.js';
import { count, deviceChoice, positiveNumber } from '../support/options.js';
import { TRANSPORTS } from './rows.js';
import { OWN_WORKLOADS } from './workloads.js';

const USAGE = `Usage: npm run bench -- PHOTO_FOLDER [WORKLOAD_FOLDER] [options]

  --device cpu|gpu       Default: the GPU, if there is one
  --workloads A,B        Default: all. A=T+U measures A on those transports alone
  --cases A,B            Formats, recipes and operators, in place of the workloads: all, format, recipe, op, or names
  --python PATH          Has NumPy and httpx, for --cases, which also needs Pillow, and for the python transports,
                         of which python-ipc also needs PyTorch. Default: python3
  --transports T,U       Of ${TRANSPORTS.join(', ')}.
                         Default: all but the shipped clients, whose names begin with their language
                         websocket:64x1x1 is 64 connections, 1 call in flight on each, and 1 sample in a call
  --seconds N            For each figure. Default: 2.5
  --connections N        For throughput. Default: half the cores, 4 at most
  --in-flight N          Batches under way on a connection. Default: 4 at the engine, 8 for a shipped client, else 2
  --batch N              Samples in a call, up to the workload's batch size, which DALI always gets
  --dali-python PATH     Default: python3, if it has DALI
  --dali-bench SCRIPT    Takes DALI's figures from \`SCRIPT cpu|gpu WORKLOAD\`
  --no-dali
  --json                 One JSON document on stdout

Ours are host to host, but with ipc the outputs stay on the GPU. With shm the input is in its slot already; with -copy
each call copies it there. "4×2×256" is connections × calls in flight × samples. Differences are in levels of 255.`;

export function readSettings(args: string[]) {
  const text = { type: 'string' } as const;
  const flag = { type: 'boolean', default: false } as const;
  const { values, positionals } = parseArgs({
    args,
    allowPositionals: true,
    options: {
      device: text,
      workloads: text,
      cases: text,
      python: { ...text, default: 'python3' },
      transports: text,
      seconds: { ...text, default: '2.5' },
      connections: { ...text, default: `${Math.min(4, cpuCount() / 2)}` },
      'in-flight': text,
      batch: text,
      'dali-python': text,
      'dali-bench': text,
      'no-dali': flag,
      json: flag,
      help: flag,
    },
  });
  const [photoFolder, specFolder = OWN_WORKLOADS, ...extra] = positionals;
  if (!photoFolder || extra.length > 0 || values.help) throw new Error(USAGE);
  return {
    photoFolder,
    specFolder,
    device: deviceChoice(values.device),
    workloads: values.workloads,
    cases: values.cases === undefined ? [] : chooseCases(values.cases),
    python: values.python,
    transports: values.transports,
    seconds: positiveNumber('seconds', values.seconds),
    connections: count('connections', values.connections),
    inFlight: values['in-flight'] === undefined ? undefined : count('in-flight', values['in-flight']),
    batch: values.batch === undefined ? undefined : count('batch', values.batch),
    dali: values['no-dali'] ? undefined : { python: values['dali-python'], script: values['dali-bench'] },
    json: values.json,
  };
}

export type Settings = ReturnType<typeof readSettings>;
