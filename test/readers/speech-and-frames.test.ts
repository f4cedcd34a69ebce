// The readers that decode sample files, and the operators that name files and samples.
import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import type { Preview } from '../../src/preview/describe.js';
import { chain, file, frameOf, png, samplesIn, valuesOf, wav } from '../support/inputs.js';
import { dataFolder, keysOf, range, readAll, serveData, textsOf } from '../support/readers.js';

const { service, root, write, read, refusal } = await serveData(t);

const outputsOf = (...names: string[]) => names.map((name, at) => ({ name, from: `read:${at}`, ragged: true }));
const jsonLines = (...lines: object[]) => lines.map((line) => JSON.stringify(line)).join('\n');

write('speech/a.wav', wav(range(10)));
const MANIFEST = jsonLines(
  { audio_filepath: 'a.wav', offset: 0.25, duration: 0.5, text: 'café' },
  { audio_filepath: 'a.wav', duration: 99 },
  { audio_filepath: 'a.wav', offset: '1', duration: null, text: 'end' },
);

async function utterances(manifest: string | Uint8Array, args: object = {}) {
  write('speech/all.json', manifest);
  const own = { manifest_filepaths: ['speech/all.json'], dtype: 'int16', read_idxs: true, ...args };
  const nodes = [{ id: 'read', op: 'readers.nemo_asr', args: own }];
  await service.put('data', { batch_size: 4, nodes, outputs: outputsOf('sound', 'rate', 'text', 'index') });
  const batches = await readAll(service);
  const values = (name: string) => batches[0]?.outputs[name]?.map(valuesOf);
  return { sound: values('sound'), rate: values('rate')?.[0], text: textsOf(batches, 'text'), index: values('index') };
}

t.test('a manifest gives excerpts and transcripts, however it was saved', async (t) => {
  const wanted = {
    sound: [[2, 3, 4, 5], range(10), [8, 9]],
    rate: [8],
    text: ['café', '', 'end'],
    index: [[0], [1], [2]],
  };
  for (const saved of [
    MANIFEST,
    `\ufeff${MANIFEST.replaceAll('\n', ' \r\n\r\n')}\r\n`,
    Buffer.from(`\ufeff${MANIFEST}`, 'utf16le'),
    Buffer.from(MANIFEST, 'latin1'),
    MANIFEST.replaceAll('a.wav', 'speech/a.wav'),
  ]) {
    t.same(await utterances(saved), wanted);
  }
  t.same((await utterances(MANIFEST, { min_duration: 0.1, max_duration: 9 })).text, ['café']);
  const { nodes } = (await service.post('data/preview')).json as Preview;
  t.match(nodes, [{ outputs: [{ shape: [4] }, { shape: [] }, { shape: [5] }, { shape: [1] }] }]);
});

t.test('a faulty manifest is refused by its line', async (t) => {
  for (const [line, detail] of [
    ['[1]', /line 4 is not one JSON object/],
    ['{"text": "x"}', /line 4 has no "audio_filepath"/],
    ['{"audio_filepath": "a.wav", "duration": -2}', /line 4 has the "duration" -2/],
  ] as const) {
    write('speech/bad.json', `${MANIFEST}\n${line}`);
    t.match(await refusal('nemo_asr', { manifest_filepaths: 'speech/bad.json' }), { status: 422, detail });
  }
});

t.test('sequences of images stay within their folders', async (t) => {
  for (const [folder, count] of Object.entries({ a: 5, b: 2, c: 3 }))
    for (const frame of range(count)) write(`frames/${folder}/${frame}.png`, png(1, 1, 10 * count + frame));
  const args = { file_root: 'frames', sequence_length: 2, stride: 2, step: 2, image_type: 'gray' };
  const batches = await read('sequence', args);
  t.same(keysOf(batches), ['a/0.png', 'a/2.png', 'c/0.png']);
  t.same(batches[0]?.outputs.out?.map(valuesOf).flat(), [50, 52, 52, 54, 30, 32]);
  t.match((await service.post('data/preview')).json, { nodes: [{ outputs: [{ shape: [2, 1, 1, 1] }] }] });
  t.match(await refusal('sequence', { ...args, stride: 5 }), { detail: /no folder with the 6 frames/ });
});

t.test("source_info is the sample's key", async (t) => {
  const property = { id: 'key', op: 'get_property', inputs: ['copy'], args: { key: 'source_info' } };
  const readers = ['read', 'other'].map((id) => ({ id, op: 'readers.file', args: { file_root: 'frames/b' } }));
  const spec = (input: string) => ({
    batch_size: 2,
    nodes: [readers[0], property, { id: 'copy', op: 'copy', inputs: [input] }, readers[1]],
    outputs: [{ name: 'out', from: 'key', ragged: true }],
  });
  await service.put('data', spec('read'));
  t.same(textsOf(await readAll(service)), ['0.png', '1.png']);
  t.match((await service.request('PUT', 'bad', spec('other'))).json, { detail: /keys of the first reader/ });
});

t.test('io.file.read reads under the data roots, and nowhere else', async (t) => {
  const outside = dataFolder(t).write('secret');
  symlinkSync(outside, join(root, 'link'));
  write('é/note', 'inside');
  await service.put('open', chain([['io.file.read']], {}, true));
  const open = (name: string) => service.post('open/run', frameOf([file(Buffer.from(name))]));
  for (const name of ['é/note', `${root}/x/../é//note\0\0`])
    t.equal(Buffer.from(samplesIn((await open(name)).bytes)[0]?.data ?? []).toString(), 'inside');
  for (const [name, code] of Object.entries({
    [outside]: 'outside_data_roots',
    [`${outside}-missing`]: 'outside_data_roots',
    [`../${outside.split('/').slice(-2).join('/')}`]: 'outside_data_roots',
    [`${root}-beside/x`]: 'outside_data_roots',
    link: 'outside_data_roots',
    missing: 'file_not_found',
    é: 'unreadable_file',
  })) {
    t.match((await open(name)).json, { status: 422, errors: [{ code }] }, name);
  }
  t.match((await service.request('PUT', 'bad', chain([['io.file.read', { _roots: '/\0' }]]))).json, { status: 422 });
  for (const name of ['open', 'data']) await service.request('DELETE', name);
  await service.drains(t);
});
