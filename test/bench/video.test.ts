import t from 'tap';
import { plotLoad } from '../../bench/datasets/load-plot.js';
import { readSettings } from '../../bench/datasets/settings.js';
import { allHold, orFailure } from '../../bench/support/findings.js';

await t.test('the default cases are those whose inputs were given', async (t) => {
  const cases = ['mix', 'video'];
  t.same(readSettings(['photos'], cases).cases, ['mix']);
  t.same(readSettings(['--clip', 'clip.mp4'], cases).cases, ['video']);
  t.throws(() => readSettings(['--cases', 'video'], cases).clip, /needs --clip/);
  t.throws(() => readSettings([], cases), /Usage/);
});

await t.test('a part that breaks is a finding that fails', async (t) => {
  const findings = await orFailure('part', () => Promise.reject(new Error('broken')));
  t.match(findings, [{ what: 'part', value: /broken/ }]);
  t.notOk(allHold(findings));
});

await t.test('the plot puts both loads on one axis', async (t) => {
  const svg = plotLoad('A & B', [
    { seconds: 0, decoders: 0, compute: 1 },
    { seconds: 2, decoders: 1, compute: 0 },
  ]);
  t.match(svg, 'points="48.0,272.0 630.0,44.0"');
  t.match(svg, 'points="48.0,44.0 630.0,272.0"');
  t.match(svg, 'A &#38; B');
});
