import type { HeadraceError } from '../errors.js';
import type { ConnectionOptions } from './connection.js';

export function checkCount(name: string, value: number): void {
  if (!Number.isInteger(value) || value < 1)
    throw new TypeError(`${name} must be a whole number from 1, not ${value}.`);
}

export async function reportFailure(error: HeadraceError, { on_failure }: ConnectionOptions): Promise<void> {
  if (!on_failure) throw error;
  await on_failure(error);
}
