import { parseArgs } from 'node:util';
import { z } from 'zod';
import { loadWorkloads, OWN_WORKLOADS } from './benchmark/workloads.js';
import { allHold, atLeast, type Finding, formatFinding } from './support/findings.js';
import { count, deviceChoice, positiveNumber, runTool, selection } from './support/options.js';
import { benchFile, runPythonAside } from './support/python.js';
import { Server } from './support/server.js';
import { inputName } from './support/spec.js';

const USAGE = `Usage: npm run bench:triton -- PHOTO_FOLDER [options]

  --python PATH      A Python that has tritonclient[http,grpc]. Default: python3
  --device cpu|gpu   Default: cpu
  --workloads A,B    Of classify, frame-resize. Default: both
  --callers N        Processes, each with one call of one sample at a time. Default: 16
  --rounds N         In each, both protocols have a turn. Default: 6
  --seconds N        Of a turn. Default: 2`;

const ratesSchema = z.object({ http: z.array(z.number()), grpc: z.array(z.number()) });
const mean = (values: number[]) => values.reduce((sum, value) => sum + value, 0) / values.length;

await runTool(async (args) => {
  const { values, positionals } = parseArgs({
    args,
    allowPositionals: true,
    options: {
      python: { type: 'string', default: 'python3' },
      device: { type: 'string' },
      workloads: { type: 'string' },
      callers: { type: 'string', default: '16' },
      rounds: { type: 'string', default: '6' },
      seconds: { type: 'string', default: '2' },
      help: { type: 'boolean' },
    },
  });
  const [photoFolder] = positionals;
  if (values.help || photoFolder === undefined) throw new Error(USAGE);
  const device = deviceChoice(values.device) ?? 'cpu';
  const names: string[] = selection('workloads', values.workloads, ['classify', 'frame-resize']);
  const workloads = loadWorkloads(OWN_WORKLOADS, photoFolder, device).filter(({ name }) => names.includes(name));
  const load = {
    callers: count('callers', values.callers),
    rounds: count('rounds', values.rounds),
    seconds: positiveNumber('seconds', values.seconds),
  };

  return Server.with(device, async (server) => {
    console.log(`${load.callers} callers, on ${(await server.gpuName()) ?? 'the CPU'}`);
    const findings: Finding[] = [];
    for (const { name, spec, photos = [] } of workloads) {
      await server.put(spec);
      const addresses = { http: new URL(server.origin).host, grpc: new URL(server.grpcOrigin).host };
      const job = { ...load, ...addresses, photos, model: name, input: inputName(spec) };
      const printed = await runPythonAside(
        values.python,
        [benchFile('triton/measure_protocols.py'), JSON.stringify(job)],
        {},
      );
      const { http, grpc } = ratesSchema.parse(printed);
      const ratios = grpc.map((rate, round) => (rate / (http[round] ?? NaN)).toFixed(2));
      findings.push(
        { what: `${name} over HTTP, calls a second`, value: mean(http) },
        { what: `${name} over gRPC, calls a second`, value: mean(grpc) },
        atLeast(`${name}, gRPC over HTTP (by round ${ratios.join(', ')})`, mean(grpc) / mean(http), 1),
      );
    }
    console.log(findings.map(formatFinding).join('\n'));
    return allHold(findings);
  });
});
