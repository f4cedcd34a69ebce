import { mkdirSync, mkdtempSync, rmSync } from 'node:fs';
import { cpus, loadavg } from 'node:os';
import { join, resolve } from 'node:path';
import { cpuCount } from '#src/settings/system-limits.js';
import type { Case } from './datasets/case.js';
import { coco } from './datasets/coco.js';
import { longList } from './datasets/long-list.js';
import { mix, parquetMemory, parquetRate } from './datasets/parquet.js';
import { readSettings } from './datasets/settings.js';
import { train } from './datasets/train.js';
import { classFolders, tarShards } from './datasets/train-data.js';
import { pythonLoader } from './datasets/train-loader.js';
import { bareStreams } from './datasets/train-streams.js';
import { video } from './datasets/video.js';
import { videoOverlap } from './datasets/video-overlap.js';
import { videoStartup } from './datasets/video-startup.js';
import { allHold, type Finding, formatFinding, orFailure } from './support/findings.js';
import { runTool } from './support/options.js';

const CASES = {
  'parquet-memory': parquetMemory,
  'parquet-rate': parquetRate,
  mix,
  'long-list': longList,
  coco,
  'train-files': train(classFolders, bareStreams),
  'train-loader': train(classFolders, pythonLoader),
  'train-webdataset': train(tarShards, bareStreams),
  video,
  'video-overlap': videoOverlap,
  'video-startup': videoStartup,
} satisfies Record<string, Case>;

await runTool(async (argv) => {
  const settings = readSettings(argv, Object.keys(CASES) as (keyof typeof CASES)[]);
  const print = settings.json ? console.error : console.log;
  const machine = { cpu: `${cpus()[0]?.model}, ${cpuCount()} cores`, node: process.version };
  print(`${machine.cpu}, Node ${machine.node}`);

  mkdirSync(settings.scratch, { recursive: true });
  const folder = mkdtempSync(join(resolve(settings.scratch), 'headrace-datasets-'));
  const cases: Record<string, { load: number | undefined; findings: Finding[] }> = {};
  try {
    for (const name of settings.cases) {
      const [load] = loadavg();
      print(`\n${name} (load average before it: ${load?.toFixed(2)})`);
      const findings = await orFailure(name, () => CASES[name](settings, folder));
      cases[name] = { load, findings };
      print(findings.map(formatFinding).join('\n'));
    }
  } finally {
    if (settings.keep) print(`\nThe datasets are in ${folder}`);
    else rmSync(folder, { recursive: true });
  }
  if (settings.json) console.log(JSON.stringify({ machine, cases }));
  return Object.values(cases).every(({ findings }) => allHold(findings));
});
