import { readdir, readFile, stat } from 'node:fs/promises';
import { homedir } from 'node:os';
import { basename, join, resolve } from 'node:path';
import { parse } from 'jsonc-parser';
import { isRecord } from '../../base/records.js';
import { decodeUnicode } from '../../base/text.js';
import { messageOf } from '../../errors/problem.js';
import { quote } from '../../errors/wording.js';
import { MODEL_CONFIG, MODEL_FIELDS, PROCESSOR_FILES } from '../../importers/formats.js';
import { Connections } from '../../readers/storage/remote/connections.js';
import { Failure, reasonOf, unreadable } from '../failure.js';
import type { Host } from '../terminal.js';

/** The files of a model that say how its inputs are prepared, by their names. */
export type ModelFiles = Record<string, Record<string, unknown>>;
type Env = Host['env'];

const FILES = [...PROCESSOR_FILES, MODEL_CONFIG];
/** The labels of ImageNet-21k make a config of some megabytes. */
const MAX_BYTES = 16 * 2 ** 20;
const TIMEOUT_MS = 30_000;
const HUB_NAME = /^hf:\/\/((?:\w[\w.-]*\/)?\w[\w.-]*)(?:@([^@]+?))?\/?$/;

export const isHubName = (path: string) => path.startsWith('hf://');

function parsed(name: string, bytes: Uint8Array, file: string): Record<string, unknown> {
  let json: unknown;
  try {
    // Python writes Infinity into some models' configs, which the tolerant parser passes over.
    json = (name === MODEL_CONFIG ? parse : JSON.parse)(decodeUnicode(bytes));
  } catch (error) {
    throw new Failure('malformed_spec', `Its ${name} is not JSON: ${messageOf(error)}`, { file });
  }
  if (!isRecord(json)) throw new Failure('malformed_spec', `Its ${name} is not a JSON object.`, { file });
  return name === MODEL_CONFIG ? Object.fromEntries(MODEL_FIELDS.map((key) => [key, json[key]])) : json;
}

async function gather(file: string, read: (name: string) => Promise<Uint8Array | undefined>): Promise<ModelFiles> {
  const contents = await Promise.all(FILES.map(read));
  return Object.fromEntries(
    FILES.flatMap((name, at) => (contents[at] ? [[name, parsed(name, contents[at], file)]] : [])),
  );
}

/** The files of a model's folder, or undefined if it has no processor. */
export async function modelFilesIn(folder: string): Promise<ModelFiles | undefined> {
  const names = await readdir(folder).catch((error: unknown) => Promise.reject(unreadable(folder, error)));
  const read = async (name: string) => {
    if (!names.includes(name)) return undefined;
    const path = join(folder, name);
    try {
      if ((await stat(path)).size > MAX_BYTES) throw new Error('it is over 16 MiB');
      return await readFile(path);
    } catch (error) {
      throw unreadable(path, error);
    }
  };
  const files = await gather(folder, read);
  return PROCESSOR_FILES.some((name) => name in files) || files[MODEL_CONFIG]?.pretrained_cfg ? files : undefined;
}

/** Without its owner. A snapshot in the Hub's cache is named by its commit, two folders below the model. */
export function modelNameOf(path: string): string {
  if (isHubName(path)) return basename(HUB_NAME.exec(path)?.[1] ?? '');
  return /models--(?:.+?--)?([^/]+)\/snapshots\/[^/]+$/.exec(resolve(path))?.[1] ?? basename(resolve(path));
}

const homeOf = (env: Env) => env.HF_HOME || join(env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'huggingface');

/** `hf auth login` leaves it in a file. */
async function tokenOf(env: Env): Promise<string | undefined> {
  const saved = () => readFile(env.HF_TOKEN_PATH || join(homeOf(env), 'token'), 'utf8').catch(() => '');
  return (env.HF_TOKEN || (await saved())).trim() || undefined;
}

/** What Python's `huggingface_hub` has downloaded. */
async function cached(name: string, revision: string, env: Env): Promise<ModelFiles | undefined> {
  const { getRepoFolderName } = await import('@huggingface/hub');
  const folder = join(env.HF_HUB_CACHE || join(homeOf(env), 'hub'), getRepoFolderName({ name, type: 'model' }));
  const commit = await readFile(join(folder, 'refs', revision), 'utf8').catch(() => revision);
  const snapshot = join(folder, 'snapshots', commit.trim());
  return (await stat(snapshot).catch(() => undefined)) && modelFilesIn(snapshot);
}

async function downloaded(file: string, repo: string, revision: string, env: Env): Promise<ModelFiles> {
  const { downloadFile } = await import('@huggingface/hub');
  const connections = new Connections(env);
  const options = {
    repo,
    revision,
    hubUrl: env.HF_ENDPOINT?.replace(/\/+$/, '') || undefined,
    accessToken: await tokenOf(env),
    fetch: connections.fetchWithin(AbortSignal.timeout(TIMEOUT_MS)),
  };
  return gather(file, async (path) => {
    const blob = await downloadFile({ ...options, path });
    if (blob && blob.size > MAX_BYTES) throw new Failure('malformed_spec', `Its ${path} is over 16 MiB.`, { file });
    return blob ? new Uint8Array(await blob.arrayBuffer()) : undefined;
  });
}

/** The files of `hf://ORG/MODEL[@REVISION]`. As in Python, the cache serves where the Hub cannot be asked. */
export async function modelFilesOnHub(file: string, env: Env): Promise<ModelFiles> {
  const [, repo, revision = 'main'] = HUB_NAME.exec(file) ?? [];
  if (repo === undefined) throw new Failure('no_files', 'Name a model as hf://ORG/MODEL[@REVISION].', { file });
  let reason = 'HF_HUB_OFFLINE is set';
  try {
    if (!/^(1|on|yes|true)$/i.test(env.HF_HUB_OFFLINE ?? '')) return await downloaded(file, repo, revision, env);
  } catch (error) {
    if (error instanceof Failure) throw error;
    const { statusCode = 0, cause = error } = error as { statusCode?: number; cause?: unknown };
    if ([401, 403, 404].includes(statusCode)) {
      const missing = `The Hub has no model ${quote(repo)} at ${quote(revision)} that you may read (${statusCode}).`;
      const remedy = 'Check the name. For a private or gated model, set HF_TOKEN or run "hf auth login".';
      throw new Failure('no_files', `${missing} ${remedy}`, { file });
    }
    reason = `asking the Hub failed: ${reasonOf(cause)}`;
  }
  const files = await cached(repo, revision, env);
  if (files) return files;
  throw new Failure('no_files', `Its configs are not in the Hub's cache, and ${reason}.`, { file });
}
