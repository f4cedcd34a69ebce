import { hash } from 'node:crypto';
import { readdirSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { dataFolder, keysOf, readAll, readerSpec, serveData } from '../support/readers.js';

const stateDir = dataFolder(t).root;
const { service, write, read, refusal } = await serveData(t, { 'state-dir': stateDir, 'max-frame-bytes': '1Ki' });
const names = ['a 1', ' "é"\n.txt', 'c,2'];
for (const name of names) write(name, 'x');

const upload = (text: string, under = hash('sha256', text)) =>
  service.request('PUT', `/v1/lists/${under}`, Buffer.from(text));

async function uploaded(text: string): Promise<string> {
  t.same((await upload(text)).json, { bytes: Buffer.byteLength(text) });
  return `list:${hash('sha256', text)}`;
}

t.test('an uploaded list is read as the same names and labels in the spec are', async (t) => {
  const list = await uploaded(names.map((name, index) => `${JSON.stringify([name, 7 - index])}\r\n`).join('\n'));
  const [inline] = await read('file', { files: names, labels: [7, 6, 5] });
  const batches = await read('file', { files: [list] });
  t.same([keysOf(batches), batches[0]?.listing], [names, inline?.listing]);
  t.match(await refusal('file', { files: [list], labels: [1] }), { argument: 'labels' });
});

t.test('a wrong list is refused with its cause', async (t) => {
  const cases = [
    ['["a 1"]\n["c,2", 0.5]', /Line 2 of the list/],
    ['a 1', /Line 1 of the list/],
    ['["../outside"]', /outside HEADRACE_DATA_ROOTS/],
    ['', /names no file/],
  ] as const;
  for (const [text, detail] of cases) t.match(await refusal('file', { files: [await uploaded(text)] }), { detail });
  const unknown = '0'.repeat(64);
  t.match(await refusal('file', { files: [`list:${unknown}`] }), { detail: /lacks the list/ });
  t.match((await upload('["a"]', unknown)).json, { code: 'invalid_parameter', detail: /SHA-256/ });
  t.match((await upload('["a"]', 'short')).json, { code: 'invalid_parameter' });
  t.match((await upload('["a"]\n'.repeat(200))).json, { code: 'too_large' });
  t.match((await service.get(`/v1/lists/${unknown}`)).json, { code: 'list_not_found' });
});

t.test('old lists go at the next upload, unless a pipeline or a revision names them', async (t) => {
  await service.request('DELETE', 'data');
  const former = await uploaded('["a 1"]');
  await service.put('data', readerSpec('file', { files: [former] }));
  const named = await uploaded('["c,2"]');
  await service.put('data', readerSpec('file', { files: [named] }));
  const folder = join(stateDir, 'lists');
  for (const name of readdirSync(folder)) utimesSync(join(folder, name), 0, 0);
  const next = await uploaded('["next"]');
  t.same(new Set(readdirSync(folder).map((name) => `list:${name}`)), new Set([former, named, next]));
  t.same(keysOf(await readAll(service)), ['c,2']);
});
