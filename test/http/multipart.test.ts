import fc from 'fast-check';
import t from 'tap';
import { Problem } from '../../src/errors/problem.js';
import { partsOf } from '../../src/http/read-batch.js';

const TYPE = 'multipart/form-data; boundary=bound';
const HEAD = '--bound\r\nContent-Disposition: form-data; name="x"\r\n\r\n';
const formOf = (...contents: string[]) => `${contents.map((content) => `${HEAD}${content}\r\n`).join('')}--bound--\r\n`;
const parse = (body: string, type = TYPE) => partsOf(type, Buffer.from(body, 'latin1'), 100);
const textOf = (...pieces: string[]) => fc.array(fc.constantFrom(...pieces)).map((chosen) => chosen.join(''));

t.test('parts come whole and in order, as views of the body', async (t) => {
  const content = textOf('\r\n', '\r', '-', '\r\n--boun', '\xff', 'a'.repeat(70_000));
  const property = fc.asyncProperty(fc.array(content), async (contents) => {
    const body = Buffer.from(formOf(...contents), 'latin1');
    const parts = await partsOf(TYPE, body, contents.length);
    return (
      parts.length === contents.length &&
      parts.every(({ data }, index) => Buffer.from(data).toString('latin1') === contents[index]) &&
      parts.every(({ data }) => data.length === 0 || data.buffer === body.buffer)
    );
  });
  await t.resolves(fc.assert(property, { numRuns: 300 }));
});

t.test('refusals', async (t) => {
  await t.rejects(parse(formOf('a'), 'multipart/form-data'), /no valid boundary/);
  await t.rejects(parse('a bare file'), /closing boundary/);
  await t.rejects(parse(`${HEAD}cut`), /closing boundary/);
  await t.rejects(parse(formOf('a').replace('; name="x"', '')), /without a field name/);
  await t.rejects(parse(formOf('a', 'b').replace('form-data', 'attachment')), /without "Content-Disposition/);
  await t.rejects(parse(formOf('a', 'b').replace('Content-Disposition', 'X')), /without "Content-Disposition/);
  await t.rejects(parse('--bound\r\n'.repeat(2 ** 22)), /more than the 100 parts/);
});

// A parse that never settled would keep its lease, and its pipeline could not be destroyed.
t.test('any body settles, with parts or a problem', async (t) => {
  const body = textOf(HEAD, `\r\n${HEAD}`, '\r\n--bound', '\r\n--bound--', '\r\n', '-', 'a: b', 'a'.repeat(70_000));
  const property = fc.asyncProperty(body, (text) =>
    parse(text).then(Array.isArray, (error: unknown) => error instanceof Problem),
  );
  await t.resolves(fc.assert(property, { numRuns: 3000, timeout: 20_000, endOnFailure: true }));
});
