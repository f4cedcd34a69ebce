import { randomBytes } from 'node:crypto';
import { existsSync } from 'node:fs';
import { cp, mkdir, mkdtemp, rm, symlink } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { Client } from '#client';
import { buildApp } from '../app.js';
import { ANY_URL } from '../readers/storage/roots.js';
import { loadSettings } from '../settings.js';

interface EmbeddedOptions {
  env: NodeJS.ProcessEnv;
  /** A stored pipeline that the server must have, as NAME or NAME@REVISION. */
  name?: string;
  /** For the user's own programs: it has every stored pipeline, reads URLs, and keeps its indexes. */
  servesScripts?: boolean;
  log: (line: string) => void;
}

/** These hold whatever the variables say, which are meant for the user's real server. */
const PRIVATE = {
  host: '127.0.0.1',
  port: '0',
  store: 'folder',
  'api-tokens': '',
  'run-tokens': '',
  'metrics-tokens': '',
  'api-tokens-file': '',
  'admin-tokens-file': '',
  'run-tokens-file': '',
  'metrics-tokens-file': '',
  'tls-cert': '',
  'tls-key': '',
  'allowed-origins': '',
  'register-shared-memory': 'off',
  'log-level': 'error',
  'shutdown-grace-seconds': '1',
};

async function copyStored(name: string | undefined, from: string, to: string): Promise<void> {
  const folder = join(from, 'pipelines');
  const history = join('revisions', /^(.*)@/.exec(name ?? '')?.[1] ?? '');
  if (name?.includes('@') && existsSync(join(from, history)))
    await cp(join(from, history), join(to, history), { recursive: true, dereference: true });
  // A state folder that is new gets the example.
  const isExample = name === 'classify' && !existsSync(join(folder, 'classify.json'));
  if (existsSync(folder) && !isExample) await cp(folder, join(to, 'pipelines'), { recursive: true, dereference: true });
}

/** Counting a large dataset takes minutes. An index is only a cache, so a folder that cannot be made is no fault. */
async function keepIndexes(userStateDir: string, stateDir: string): Promise<void> {
  const kept = resolve(userStateDir, 'private-indexes');
  await mkdir(kept, { recursive: true })
    .then(() => symlink(kept, join(stateDir, 'indexes')))
    .catch(() => undefined);
}

/** Runs `work` against a server in this process, which has a token that nobody else knows and leaves nothing behind. */
export async function withEmbedded<T>(
  { env, name, servesScripts = false, log }: EmbeddedOptions,
  work: (client: Client, token: string) => Promise<T>,
) {
  const token = randomBytes(24).toString('hex');
  const settings = loadSettings(env, { ...PRIVATE, 'admin-tokens': token });
  // This server reads for the user alone, so paths mean what they do in the shell.
  const everywhere = [process.cwd(), '/', ...(servesScripts ? [ANY_URL] : [])];
  const dataRoots = settings.dataRoots.length > 0 ? settings.dataRoots : everywhere;
  const stateDir = await mkdtemp(join(tmpdir(), 'headrace-'));
  try {
    if (name !== undefined || servesScripts) await copyStored(name, settings.stateDir, stateDir);
    if (servesScripts) await keepIndexes(settings.stateDir, stateDir);
    const app = await buildApp({ ...settings, stateDir, dataRoots }, { write: (line) => log(line.trimEnd()) });
    try {
      return await work(new Client(await app.listen({ host: settings.host, port: 0 }), { token }), token);
    } finally {
      app.server.closeAllConnections();
      await app.close();
    }
  } finally {
    await rm(stateDir, { recursive: true, force: true });
  }
}
