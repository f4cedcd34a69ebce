import { constants } from 'node:os';
import type { Client } from '#client';
import { connect } from './connect.js';
import type { Context } from './context.js';
import { Failure } from './failure.js';
import type { Outcome } from './terminal.js';

const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;
const CLEAN_UP_MS = 10_000;

/** A signal aborts the work, which then has a moment to clean up. Under npm one comes twice, so a repeat does nothing. */
async function interruptible({ terminal }: Context, work: (signal: AbortSignal) => Promise<Outcome>): Promise<Outcome> {
  const controller = new AbortController();
  let exitCode: number | undefined;
  let lastResort: NodeJS.Timeout | undefined;
  const stop = (signal: (typeof SIGNALS)[number]) => {
    exitCode ??= 128 + constants.signals[signal];
    controller.abort(new Failure('interrupted', `Stopped by ${signal}.`));
    lastResort ??= setTimeout(() => process.exit(exitCode), CLEAN_UP_MS);
  };
  for (const signal of SIGNALS) process.on(signal, stop);
  try {
    const outcome = await work(controller.signal);
    return { ...outcome, exitCode: exitCode ?? outcome.exitCode };
  } catch (error) {
    return terminal.failed(controller.signal.reason ?? error, exitCode);
  } finally {
    clearTimeout(lastResort);
    for (const signal of SIGNALS) process.off(signal, stop);
  }
}

/** Works with the named server, or else with an embedded one, which has the stored pipeline `name`. */
export async function withServer(
  context: Context,
  name: string | undefined,
  work: (client: Client, signal: AbortSignal) => Promise<Outcome>,
): Promise<Outcome> {
  if (context.url !== undefined) {
    const client = await connect(context);
    return interruptible(context, (signal) => work(client, signal));
  }
  await context.buildEngine();
  const { withEmbedded } = await import('./embedded.js');
  const options = { env: context.host.env, name, log: (line: string) => context.terminal.warn(line) };
  return interruptible(context, (signal) => withEmbedded(options, (client) => work(client, signal)));
}
