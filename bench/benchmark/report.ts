import { cpus } from 'node:os';
import { cpuCount } from '#src/settings/system-limits.js';
import type { LocalEngine } from '../transports/engine.js';
import type { Check } from './check.js';
import type { Timing } from './measure.js';

export interface Figure extends Timing {
  transport: string;
  connections: number;
  in_flight: number;
  /** Samples in a call. */
  batch: number;
  /** Over 1 means faster than DALI. */
  times_dali?: number;
  checks: Check[];
}

export interface Result {
  workload: string;
  unit: 'images/s' | 'ms';
  batch_size: number;
  figures: Figure[];
  dali?: { best: number; tried: Record<string, number> };
}

export interface Unsupported {
  workload: string;
  missing_operators: string[];
}

export function describeMachine({ info, device }: LocalEngine, daliVersion: string | undefined) {
  return {
    device,
    gpu: device === 'gpu' ? info.gpus[0]?.name : undefined,
    cpu: `${cpus()[0]?.model}, ${cpuCount()} cores, ${info.simd}`,
    node: process.version,
    dali: daliVersion ?? 'not run',
  };
}

function amount(value: number, unit: Result['unit']): string {
  return `${value.toFixed(unit === 'ms' ? 3 : 0)} ${unit}`.padStart(16);
}

function formatFigure(figure: Figure, unit: Result['unit']): string {
  const checks = figure.checks.map(
    ({ against, mean, max, ok }) =>
      `${ok ? '' : 'WRONG: '}off ${against} by ${mean.toFixed(2)} (max ${max.toFixed(1)})`,
  );
  return [
    `  ${figure.transport} ${figure.connections}×${figure.in_flight}×${figure.batch}`.padEnd(24) +
      amount(figure.value, unit),
    ...(figure.times_dali === undefined ? [] : [`${figure.times_dali.toFixed(2)}× DALI`]),
    `p50 ${figure.p50_ms.toFixed(2)} ms`,
    `p99 ${figure.p99_ms.toFixed(2)} ms`,
    `${figure.cores.toFixed(1)} cores`,
    ...checks,
  ].join('  ');
}

export function formatResult(result: Result | Unsupported): string {
  if ('missing_operators' in result)
    return `${result.workload}: not supported (no ${result.missing_operators.join(', ')})`;
  const { workload, unit, batch_size, figures, dali } = result;
  const lines = [`${workload}, batches of ${batch_size}`, ...figures.map((figure) => formatFigure(figure, unit))];
  if (dali) {
    const tuning = Object.keys(dali.tried).find((name) => dali.tried[name] === dali.best);
    const where = unit === 'ms' ? 'host to host' : 'outputs left on the device';
    lines.push(`${'  DALI'.padEnd(24)}${amount(dali.best, unit)}  ${tuning}; ${where}`);
  }
  return lines.join('\n');
}
