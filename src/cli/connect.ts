import { Client } from '#client';
import { messageOf } from '../errors.js';
import type { Context } from './context.js';
import { Failure, faultOf, usageError } from './failure.js';

const DEFAULT_URL = 'http://127.0.0.1:8000';
const PATIENCE_SECONDS = 10;

/** A client of the named server or the default one, once that has answered. */
export async function connect({ url = DEFAULT_URL, token = '' }: Pick<Context, 'url' | 'token'>): Promise<Client> {
  let client: Client;
  try {
    client = new Client(url.split(','), { token });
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
