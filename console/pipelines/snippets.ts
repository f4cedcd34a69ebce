// How to call a pipeline, as code to paste. Names are the users' own, so each is quoted for its language.
import type { Pipeline } from '#client';
import { liveInputOf, ownerOf, readerOf } from '../kit/spec.js';
import { visible } from '../kit/visible.js';

export interface Server {
  url: string;
  needsToken: boolean;
}

const FILES_BY_OPERATOR: [RegExp, string][] = [
  [/decoders\.image|peek_image/, 'photo.jpg'],
  [/decoders\.video|peek_video/, 'clip.mp4'],
  [/decoders\.audio/, 'sound.wav'],
];

/** A string in Python or TypeScript. */
const literal = (text: string) => visible(JSON.stringify(text));

const shellWord = (text: string) => (/^[\w@=:./-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`);

/** Each input with a file of the kind that its decoder takes, or else an array. */
function filesOf({ inputs, nodes }: Pipeline): [input: string, file: string][] {
  return inputs.map(({ name }, index) => {
    const readers = nodes.filter((node) =>
      node.inputs?.some((each) => typeof each === 'string' && ownerOf(each) === name),
    );
    const [, file = 'array.npy'] = FILES_BY_OPERATOR.find(([ops]) => readers.some(({ op }) => ops.test(op))) ?? [];
    return [name, inputs.length > 1 ? file.replace('.', `${index + 1}.`) : file];
  });
}

/** With their defaults. A pipeline with readers takes none. */
function parametersOf(pipeline: Pipeline) {
  const declared = readerOf(pipeline) ? {} : (pipeline.parameters ?? {});
  return Object.entries(declared).map(([name, parameter]) => [name, parameter.default] as const);
}

const mediaOf = (pipeline: Pipeline) => (liveInputOf(pipeline)?.op === 'inputs.audio' ? 'sound.wav' : 'clip.ts');

function curl(pipeline: Pipeline, { url, needsToken }: Server): string {
  if (liveInputOf(pipeline)) {
    const address = `${url.replace(/^http/, 'ws')}/v1/pipelines/${pipeline.name}/stream`;
    return `# Live media needs a WebSocket, so use one of the clients. They connect to\n# ${address}`;
  }
  const files = filesOf(pipeline);
  const query = parametersOf(pipeline).map(([name, value]) => `p.${encodeURIComponent(name)}=${String(value)}`);
  return [
    `curl --fail-with-body ${shellWord(`${url}/v1/pipelines/${pipeline.name}/run${query.length > 0 ? '?' : ''}${query.join('&')}`)}`,
    ...(needsToken ? ['-H "Authorization: Bearer $HEADRACE_TOKEN"'] : []),
    ...files.map(([input, file]) =>
      files.length > 1 ? `-F ${shellWord(`${input}=@${file}`)}` : `--data-binary @${file}`,
    ),
    `${files.length === 0 ? '-X POST ' : ''}-o out.safetensors`,
  ].join(' \\\n  ');
}

function python(pipeline: Pipeline, { url, needsToken }: Server): string {
  const [name, files, parameters] = [literal(pipeline.name), filesOf(pipeline), parametersOf(pipeline)];
  const dict = (items: string[]) => `{${items.join(', ')}}`;
  const valueOf = (value: unknown) => (value === true ? 'True' : value === false ? 'False' : JSON.stringify(value));
  const set = parameters.map(([key, value]) => `${literal(key)}: ${valueOf(value)}`);
  const options = set.length > 0 ? `, parameters=${dict(set)}` : '';
  const inputs = files.map(
    ([input, file]) => `${literal(input)}: [${file.endsWith('.npy') ? `np.load("${file}")` : `"${file}"`}]`,
  );
  const print = `print(batch[${literal(pipeline.outputs[0]?.name ?? '')}])`;
  const isLive = liveInputOf(pipeline) !== undefined;
  const batches = readerOf(pipeline)
    ? `headrace.Loader(${name}, server=client)`
    : isLive && `client.live(${name}, Path("${mediaOf(pipeline)}")${options})`;
  return [
    ...(needsToken ? ['import os'] : []),
    ...(isLive ? ['from pathlib import Path'] : []),
    ...(files.some(([, file]) => file.endsWith('.npy')) ? ['import numpy as np'] : []),
    'import headrace',
    '',
    `client = headrace.Client(${literal(url)}${needsToken ? ', token=os.environ["HEADRACE_TOKEN"]' : ''})`,
    ...(batches
      ? [`for batch in ${batches}:`, `    ${print}`]
      : [`batch = client.run(${name}${inputs.length > 0 ? `, ${dict(inputs)}` : ''}${options})`, print]),
  ].join('\n');
}

function typescript(pipeline: Pipeline, { url, needsToken }: Server): string {
  const [name, files, parameters] = [literal(pipeline.name), filesOf(pipeline), parametersOf(pipeline)];
  const object = (items: string[]) => `{ ${items.join(', ')} }`;
  const set = parameters.map(([key, value]) => `${literal(key)}: ${JSON.stringify(value)}`);
  const options = set.length > 0 ? `, { parameters: ${object(set)} }` : '';
  const inputs = files.map(([input, file]) => `${literal(input)}: [await readFile("${file}")]`);
  const print = `console.log(batch.samples(${literal(pipeline.outputs[0]?.name ?? '')}));`;
  const isLive = liveInputOf(pipeline) !== undefined;
  const batches = readerOf(pipeline)
    ? `client.read(${name})`
    : isLive && `client.live(${name}, createReadStream("${mediaOf(pipeline)}")${options})`;
  const body = inputs.length > 0 ? `, ${object(inputs)}` : options && ', undefined';
  return [
    ...(isLive ? ['import { createReadStream } from "node:fs";'] : []),
    ...(files.length > 0 ? ['import { readFile } from "node:fs/promises";'] : []),
    'import { Client } from "headrace-client";',
    '',
    `const client = new Client(${literal(url)}${needsToken ? ', { token: process.env.HEADRACE_TOKEN }' : ''});`,
    ...(batches
      ? [`for await (const batch of ${batches}) {`, `  ${print}`, '}']
      : [`const batch = await client.run(${name}${body}${options});`, print]),
  ].join('\n');
}

export const SNIPPETS = { curl, Python: python, TypeScript: typescript };
