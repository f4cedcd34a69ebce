import { existsSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join, resolve } from 'node:path';
import { packageRoot } from '../base/files.js';
import { messageOf } from '../errors/problem.js';
import { budgetOf } from '../limits/budget.js';
import type { Addon, EngineInfo, EngineOptions } from './types.js';

/** `HEADRACE_ADDON` lets a developer run another build, such as one with sanitizers. */
export function loadAddon(path = process.env.HEADRACE_ADDON): Addon {
  const file = path ? resolve(path) : join(packageRoot, 'build', 'Release', 'headrace.node');
  if (!existsSync(file)) throw new Error(`The native engine is not at ${file}. "npm start" builds it.`);
  return createRequire(import.meta.url)(file) as Addon;
}

export function startEngine(addon: Addon, options: EngineOptions): EngineInfo {
  const { device } = options;
  try {
    const info = addon.start({ ...options, ...budgetOf(options) });
    if (device === 'gpu' && info.gpus.length === 0) throw new Error(info.noGpuReason ?? 'There is no GPU.');
    return info;
  } catch (error) {
    throw new Error(`The engine cannot start with HEADRACE_DEVICE=${device}: ${messageOf(error)}`, { cause: error });
  }
}
