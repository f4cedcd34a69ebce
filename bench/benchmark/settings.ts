import { fileURLToPath } from 'node:url';
import { parseArgs } from 'node:util';
import { cpuCount } from '#src/memory/system-limits.js';
import { count, deviceChoice, positiveNumber, selection } from '../support/options.js';
import { REMOTE_TRANSPORTS, type RemoteTransport } from '../transports/remote.js';

const TRANSPORTS = ['engine' as const, ...(Object.keys(REMOTE_TRANSPORTS) as RemoteTransport[])];
const OWN_WORKLOADS = fileURLToPath(new URL('../../bench/workloads', import.meta.url));

const USAGE = `Usage: npm run bench -- PHOTO_FOLDER [WORKLOAD_FOLDER] [options]

  --device cpu|gpu       Default: the GPU, if there is one
  --workloads A,B        Default: all
  --transports A,B       Of ${TRANSPORTS.join(', ')}. Default: all
  --seconds N            For each figure. Default: 2.5
  --connections N        Client threads for throughput. Default: half the cores, 4 at most
  --in-flight N          Batches under way on a connection. Default: 4 at the engine, else 2
  --dali-python PATH     Default: python3, if it has DALI
  --dali-bench SCRIPT    Takes DALI's figures from \`SCRIPT cpu|gpu WORKLOAD\`
  --no-dali
  --json                 One JSON document on stdout

Ours are host to host. "4×2" is connections × calls in flight. Differences are in levels of 255.`;

export function readSettings(args: string[]) {
  const text = { type: 'string' } as const;
  const flag = { type: 'boolean', default: false } as const;
  const { values, positionals } = parseArgs({
    args,
    allowPositionals: true,
    options: {
      device: text,
      workloads: text,
      transports: text,
      seconds: { ...text, default: '2.5' },
      connections: { ...text, default: `${Math.min(4, cpuCount() / 2)}` },
      'in-flight': text,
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
    transports: selection('transports', values.transports, TRANSPORTS),
    seconds: positiveNumber('seconds', values.seconds),
    connections: count('connections', values.connections),
    inFlight: values['in-flight'] === undefined ? undefined : count('in-flight', values['in-flight']),
    dali: values['no-dali'] ? undefined : { python: values['dali-python'], script: values['dali-bench'] },
    json: values.json,
  };
}

export type Settings = ReturnType<typeof readSettings>;
