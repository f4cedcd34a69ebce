import { createReadStream, statSync } from 'node:fs';
import { readdir } from 'node:fs/promises';
import { basename, dirname, extname, join, parse } from 'node:path';
import { isRecord } from '../../base/records.js';
import { DNS_LABEL } from '../../base/schema-parts.js';
import { decodeUnicode, positionIn } from '../../base/text.js';
import { messageOf } from '../../errors/problem.js';
import { quote } from '../../errors/wording.js';
import { looksLikeDali } from '../../importers/formats.js';
import { Failure, type Fault, unreadable } from '../failure.js';
import type { Host } from '../terminal.js';
import { isHubName, type ModelFiles, modelFilesIn, modelFilesOnHub, modelNameOf } from './models.js';
import { readJson, readYaml, TextError } from './parse.js';
import { CONFIG, modelsAt, readModel, type TritonModel } from './triton-model.js';
import { pipelineNameOf } from '../../triton/model.js';

/** Far over what a server takes by default. It stops a video that was named by mistake. */
const MAX_BYTES = 16 * 2 ** 20;

/** What a server takes by default. A tokenizer's vocabulary is larger, and slow to parse. */
const LARGEST_SPEC_BYTES = 2 ** 20;

export interface SpecSource {
  file: string;
  /** The spec's own name, or else one made from the file's. Undefined if neither is valid. */
  name?: string;
  /** Bytes are a serialized DALI pipeline. */
  body: Uint8Array | Record<string, unknown>;
  isYaml: boolean;
  /** How to import it, as a Triton model's config says. */
  query?: TritonModel['query'];
  placeOf(pointer?: string): Pick<Fault, 'file' | 'line' | 'column'>;
}

/** A pipeline's name has no dot and no slash, so anything else is a file. */
export const isName = (text: unknown): text is string => typeof text === 'string' && DNS_LABEL.test(text);

function nameFrom(words: string): string | undefined {
  const plain = words.normalize('NFKD').replace(/\p{M}/gu, '').toLowerCase();
  const name = plain.replace(/[^a-z\d]+/g, '-').slice(0, 63);
  return name.replace(/^-|-$/g, '') || undefined;
}

async function bytesOf(file: string, stream: AsyncIterable<Buffer>): Promise<Buffer> {
  const chunks = [];
  let length = 0;
  try {
    for await (const chunk of stream) {
      chunks.push(chunk);
      if ((length += chunk.length) > MAX_BYTES) throw new Error('it is over 16 MiB, and so no spec');
    }
  } catch (error) {
    throw unreadable(file, error);
  }
  return Buffer.concat(chunks);
}

/** Text that was pasted from a page has these, and an editor shows them as spaces or not at all. */
function hintFor(line: string): string {
  const code = /(?! )[\p{Zs}\p{Cf}]/u.exec(line)?.[0].codePointAt(0)?.toString(16).toUpperCase();
  return code === undefined ? '' : ` The line has the invisible U+${code.padStart(4, '0')}; use plain spaces.`;
}

const pathOf = (pointer: string) =>
  pointer
    .split('/')
    .slice(1)
    .map((key) => key.replaceAll('~1', '/').replaceAll('~0', '~'));

interface Reading {
  warn?: (text: string) => void;
  /** A model of a repository is passed over if it is not DALI's. */
  isOneOfMany?: boolean;
}

function specsOfModel(folder: string, { warn = () => undefined, isOneOfMany }: Reading): SpecSource[] {
  const model = readModel(folder, warn);
  if ('backend' in model) {
    const reason = `its back end is ${quote(model.backend)}, not DALI.`;
    if (!isOneOfMany) throw new Failure('invalid_spec', `It cannot be imported: ${reason}`, { file: folder });
    warn(`${folder} is passed over: ${reason}`);
    return [];
  }
  const name = pipelineNameOf(model.name);
  return [
    { ...model, name: isName(name) ? name : undefined, file: folder, isYaml: false, placeOf: () => ({ file: folder }) },
  ];
}

/** The specs in a file, in a Triton model's folder, or with `-` on stdin. */
export async function readSpecs(path: string, host: Host, reading: Reading = {}): Promise<SpecSource[]> {
  if (basename(path) === CONFIG || isFolder(path)) {
    return specsOfModel(basename(path) === CONFIG ? dirname(path) : path, reading);
  }
  const file = path === '-' ? '<stdin>' : path;
  const bytes = await bytesOf(file, path === '-' ? host.stdin : createReadStream(path));
  const name = nameFrom(parse(path).name);
  if (looksLikeDali(bytes)) return [{ file, name, body: bytes, isYaml: false, placeOf: () => ({ file }) }];

  let text = '';
  const placeAt = (offset: number) => ({ file, ...positionIn(text, offset) });
  try {
    text = decodeUnicode(bytes).replace(/\r\n?/g, '\n');
    const extension = extname(path).toLowerCase();
    const isYaml = /^\.ya?ml$/.test(extension) || !(/^\.jsonc?$/.test(extension) || /^\s*[{[/]/.test(text));
    const documents = isYaml ? readYaml(text) : readJson(text);
    if (documents.length === 0) throw new Error('It holds no spec.');
    return documents.map((document) => {
      const { value: body } = document;
      const placeOf = (pointer = '') => placeAt(document.offsetOf(pathOf(pointer)));
      if (!isRecord(body)) throw new TextError('A spec is an object with nodes and outputs.', document.offsetOf([]));
      return { file, name: isName(body.name) ? body.name : name, body, isYaml, placeOf };
    });
  } catch (error) {
    const place = error instanceof TextError ? placeAt(error.offset) : { file };
    const detail = error instanceof RangeError ? 'It is nested too deep.' : messageOf(error);
    const line = 'line' in place ? (text.split('\n')[place.line - 1] ?? '') : '';
    throw new Failure('malformed_spec', detail + hintFor(line), place);
  }
}

export const isFolder = (path: string) => path !== '-' && statusOf(path)?.isDirectory() === true;

/** A folder stands for the specs that lie directly in it, and for the Triton models that it is or holds. */
export async function specFilesAt(path: string): Promise<string[]> {
  if (!isFolder(path)) return [path];
  const names = await readdir(path).catch((error: unknown) => Promise.reject(unreadable(path, error)));
  const specs = names.filter((name) => /^[^.].*(?<!\.schema)\.(jsonc?|ya?ml|dali)$/is.test(name)).sort();
  const models = modelsAt(path);
  if (models[0] === path) return models;
  const files = specs.map((name) => join(path, name)).filter((file) => !statusOf(file)?.isDirectory());
  if (files.length + models.length > 0) return [...files, ...models];
  throw new Failure('no_files', 'It has no .json, .jsonc, .yaml, .yml or .dali file, and no Triton model.', {
    file: path,
  });
}

/** A folder of specs may hold a processor's config among them. */
async function holdsSpecs(folder: string, host: Host): Promise<boolean> {
  for (const file of await specFilesAt(folder).catch(() => [])) {
    if ((statusOf(file)?.size ?? 0) > LARGEST_SPEC_BYTES) continue;
    const sources = await readSpecs(file, host).catch(() => []);
    if (sources.some(({ body }) => body instanceof Uint8Array || Array.isArray(body.nodes))) return true;
  }
  return false;
}

/** The processor of a model on the Hub or in a folder, or undefined if the path is neither. */
export async function modelAt(path: string, host: Host): Promise<SpecSource | undefined> {
  let files: ModelFiles | undefined;
  if (isHubName(path)) files = await modelFilesOnHub(path, host.env);
  else if (isFolder(path) && !(await holdsSpecs(path, host))) files = await modelFilesIn(path);
  const [name, body] = [nameFrom(modelNameOf(path)), { model_files: files }];
  return files && { file: path, name, body, isYaml: false, placeOf: () => ({ file: path }) };
}

export interface ImportOptions {
  import?: [key: string, value: string][];
}

export function statusOf(path: string) {
  try {
    return statSync(path);
  } catch {
    return undefined;
  }
}
