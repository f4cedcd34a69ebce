import t from 'tap';
import { forgetFolder } from '../../scripts/package/binaries.js';
import { npmComponents } from '../../scripts/package/components.js';
import { checkLicenses, type Component, notices } from '../../scripts/package/licenses.js';
import { shippedModules } from '../../scripts/package/modules.js';

const component = (license: string, more: Partial<Component> = {}): Component => ({
  name: 'codec',
  version: '1.0',
  license,
  texts: ['The terms.'],
  replaceable: true,
  source: 'codec.tar',
  ...more,
});
const NVIDIA = 'LicenseRef-NVIDIA-End-User-License-Agreement';
const runtime = { name: 'cuda-cudart-static', texts: ['These may be distributed: libcudart_static.a'] };

t.test('licences that allow bundling pass', async (t) => {
  const allowed = ['MIT', 'IJG AND Zlib', '(GPL-2.0-only OR MIT)', 'GPL-3.0-only WITH GCC-exception-3.1'];
  t.doesNotThrow(() => checkLicenses([...allowed.map((each) => component(each)), component(NVIDIA, runtime)]));
});

t.test('any other stops the packaging, by name', async (t) => {
  const refused: [Component, RegExp][] = [
    [component('GPL-2.0-or-later', { name: 'x265' }), /x265 1.0 \(its licence is GPL-2.0-or-later\)/],
    [component('GPL version 2 or later'), /its licence is GPL version 2/],
    [component('GPL-3.0-only'), /its licence is GPL-3.0-only/],
    [component('MIT AND AGPL-3.0-only'), /its licence is MIT AND/],
    [component('GPL-2.0-only AND (ISC OR MIT OR Zlib)'), /its licence is GPL-2.0-only AND/],
    [component(''), /not stated/],
    [component('MIT', { texts: [] }), /no licence text/],
    [component('LGPL-3.0-or-later', { replaceable: false }), /must be a shared library/],
    [component('LGPL-3.0-or-later', { source: undefined }), /source must be named/],
    [component(NVIDIA, { ...runtime, name: 'cuda-nvcc' }), /cuda-nvcc/],
    [component(NVIDIA, { ...runtime, texts: ['Nothing may be distributed.'] }), /its licence is LicenseRef/],
  ];
  for (const [each, reason] of refused) t.throws(() => checkLicenses([component('MIT'), each]), reason);
});

t.test("today's npm packages may be bundled, and the notices name each", async (t) => {
  const { copied, compiledIn } = shippedModules();
  const components = [...copied, ...compiledIn].flatMap(npmComponents);
  t.doesNotThrow(() => checkLicenses(components));
  const text = notices(components);
  for (const name of ['fastify', 'preact', '@dagrejs/graphlib', 'node-addon-api', 'swagger-ui']) {
    t.match(text, new RegExp(`^${name} .+: (MIT|Apache-2.0)$`, 'm'));
  }
  t.match(text, /Copyright .* The Fastify team/i);
  t.notMatch(text, /^(esbuild|typescript|tap) /m, 'tools of the build are not shipped');
});

t.test("the builder's folder is taken out of a binary, and nothing moves", async (t) => {
  const folder = '/home/builder/tools';
  const binary = forgetFolder(Buffer.from(`a\0${folder}/ssl:${folder}/lib\0b\0`), folder);
  t.equal(binary.toString(), `a\0/nonexistent/ssl:/nonexistent/lib${'\0'.repeat(15)}b\0`);
});
