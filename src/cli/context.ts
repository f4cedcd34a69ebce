import { constants } from 'node:os';
import { Client } from '#client';
import { messageOf } from '../errors/problem.js';
import { Failure, faultOf, usageError } from './failure.js';
import type { Host, Outcome, Terminal } from './terminal.js';

export interface Context {
  host: Host;
  terminal: Terminal;
  /** The server, if the user has named one. */
  url?: string;
  token?: string;
  buildEngine(): Promise<void>;
}

const DEFAULT_URL = 'http://127.0.0.1:8000';
const PATIENCE_SECONDS = 10;

/** A client of the named server or the default one, once that has answered. */
export async function connect({ url = DEFAULT_URL, token = '' }: Pick<Context, 'url' | 'token'>): Promise<Client> {
  let client: Client;
  try {
    client = new Client(url, { token });
  } catch (error) {
    throw usageError(messageOf(error));
  }
  // The kernel accepts connections for a server that is suspended, and a call would then wait for minutes.
  const signal = AbortSignal.timeout(PATIENCE_SECONDS * 1000);
  await client.ready({ signal }).catch((error: unknown) => {
    const silence = `No answer from ${client.url} in ${PATIENCE_SECONDS} s. Check whether that server is suspended.`;
    if (signal.aborted) throw new Failure('unreachable', silence);
    if (faultOf(error).code === 'unreachable') throw error;
  });
  return client;
}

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
  work: (client: Client, signal: AbortSignal, token: string | undefined) => Promise<Outcome>,
): Promise<Outcome> {
  if (context.url !== undefined) {
    const client = await connect(context);
    return interruptible(context, (signal) => work(client, signal, context.token));
  }
  await context.buildEngine();
  const { withEmbedded } = await import('./embedded.js');
  const options = { env: context.host.env, name, log: (line: string) => context.terminal.warn(line) };
  return interruptible(context, (signal) => withEmbedded(options, (client, token) => work(client, signal, token)));
}
