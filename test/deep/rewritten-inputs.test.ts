import { rmSync, utimesSync } from 'node:fs';
import t from 'tap';
import { enter, served, write } from '../cli/rig.js';
import { range, shardOf } from '../support/readers.js';

enter(t);
const { cli } = await served(t);

t.test("a resumed job notices a reader's file that was rewritten under its name", async (t) => {
  const reading = (op: string, args: object) => ({
    batch_size: 2,
    nodes: [{ id: 'x', op, args }],
    outputs: [{ name: 'data', from: 'x', ragged: true }],
  });
  write({
    'files.json': reading('readers.file', { file_root: 'loose', random_shuffle: true }),
    'tars.json': reading('readers.webdataset', { paths: 'tars/*.tar', ext: ['txt'] }),
    ...Object.fromEntries(range(6).map((at) => [`loose/${at}.png`, 'old'])),
    ...{ 'tars/a#1.tar': shardOf(['a', 'b']), 'tars/b.tar': shardOf(['c', 'd']) },
  });
  const rerun = async (spec: string, input: string) => {
    const commands = ['out --shard-size 2 --shard 1/2', 'out --shard-size 2 --shard 0/2', 'other --skip-existing'];
    const all = () => Promise.all(commands.map((words) => cli(`run ${spec} -o ${words.replace(' ', `/${spec}/ `)}`)));
    t.match(await all(), [{ code: 0 }, { code: 0 }, { code: 0 }]);
    t.match(await all(), Array(3).fill({ code: 0, stdout: /Wrote 0 .* Kept/ }));
    utimesSync(input, 1, 1);
    return (await all()).filter(({ code }) => code === 2).map(({ stderr }) => stderr);
  };
  const ofFiles = await rerun('files.json', 'loose/4.png');
  t.match(ofFiles, { length: 2, 0: /shard-\d+.json: .* has changed since/, 1: /4.png.safetensors: Its input has/ });
  rmSync(/\S+shard-\d+.json/.exec(ofFiles[0] ?? '')?.[0] ?? '');
  const again = [0, 1].map((index) => cli(`run files.json -o out/files.json/ --shard-size 2 --shard ${index}/2`));
  t.match(await Promise.all(again), [{ code: 0 }, { code: 0 }], 'that shard alone held it');
  t.match(await rerun('tars.json', 'tars/a#1.tar'), [/has changed since/, /has changed since/, /a#1.tar#a.*Its input/]);
});
