// The pipelines that a run stores on a server for its own use.
import { createHash, randomBytes } from 'node:crypto';
import { readFileSync, readlinkSync } from 'node:fs';
import type { Client } from '#client';
import { faultOf } from '../failure.js';
import type { Terminal } from '../terminal.js';

/** The same for all processes that see one another's ids, and for no others. */
function scopeOfIds(): Buffer {
  try {
    const hash = createHash('sha256').update(readFileSync('/proc/sys/kernel/random/boot_id'));
    return hash.update(readlinkSync('/proc/self/ns/pid')).digest();
  } catch {
    return randomBytes(8);
  }
}

const PREFIX = `run-${scopeOfIds().toString('hex', 0, 8)}`;

/** The name tells which process the pipeline belongs to. */
export const temporaryName = (pid = process.pid) => `${PREFIX}-${pid}-${randomBytes(3).toString('hex')}`;

function hasEnded(pid: number): boolean {
  try {
    return !process.kill(pid, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === 'ESRCH';
  }
}

/** Deletes the temporary pipelines of runs on this machine that were killed outright. */
export async function removeAbandoned(client: Client, signal: AbortSignal): Promise<void> {
  const call = { signal, retry_seconds: 0 };
  for (const { name } of (await client.list(call)).pipelines) {
    const pid = new RegExp(`^${PREFIX}-(\\d+)-`).exec(name)?.[1];
    // Another run may be doing the same.
    if (pid && hasEnded(Number(pid))) await client.delete(name, call).catch(() => undefined);
  }
}

export async function removeTemporary(client: Client, name: string, terminal: Terminal): Promise<void> {
  await client.delete(name, { retry_seconds: 5 }).catch((error: unknown) => {
    if (faultOf(error).code === 'pipeline_not_found') return;
    terminal.warn(`The temporary pipeline may be left on the server. "headrace delete ${name}" removes it.`);
  });
}
