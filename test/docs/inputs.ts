import { execFileSync } from 'node:child_process';
import { cpSync, mkdirSync, readdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { packageRoot } from '../../src/base/files.js';
import { testingAddonPath } from '../memory/rig.js';
import { tarOf } from '../support/tar.js';

const CLASSES = ['cats', 'dogs'];
const PHOTOS = 8;
/** Examples may write into these, or build in them. A page gets those that its code names. */
const COPIED = ['examples', 'clients', 'native'];
const LINKED = ['docs', 'helm', 'openapi', 'package.json'];

/** Fills a folder with what the manual's examples take for granted. */
export function makeInputs(folder: string): void {
  const copy = (from: string, to: string) => cpSync(join(folder, from), join(folder, to));
  mkdirSync(join(folder, 'photos'), { recursive: true });
  const source = '-nostdin -v error -f lavfi -i testsrc2=size=320x240:rate=30';
  const outputs = `-frames:v ${PHOTOS} photos/%d.jpg -frames:v 60 -g 30 -preset ultrafast clip.mp4`;
  const ffmpeg = (args: string) => execFileSync('ffmpeg', args.split(' '), { cwd: folder });
  ffmpeg(`${source} ${outputs}`);
  ffmpeg('-nostdin -v error -i photos/1.jpg -pix_fmt gray mask.png');
  ffmpeg('-nostdin -v error -f lavfi -i sine=duration=1 tone.flac');

  ['photo.jpg', 'a.jpg', 'b.jpg'].forEach((name, index) => copy(`photos/${index + 1}.jpg`, name));
  for (const label of CLASSES) {
    for (const name of readdirSync(join(folder, 'photos'))) copy(`photos/${name}`, `data/train/${label}/${name}`);
  }
  copy('photos/1.jpg', 'data/val/dogs/1.jpg');
  const images = readdirSync(join(folder, 'photos')).map((name, id) => ({
    id,
    file_name: name,
    width: 320,
    height: 240,
  }));
  const object = { category_id: 1, bbox: [80, 60, 160, 120], segmentation: [[80, 60, 240, 60, 160, 180]] };
  const annotations = images.map(({ id }) => ({ id, image_id: id, ...object }));
  cpSync(join(folder, 'photos'), join(folder, 'data/coco/train2017'), { recursive: true });
  writeFileSync(
    join(folder, 'data/coco/instances.json'),
    JSON.stringify({ images, annotations, categories: [{ id: 1 }] }),
  );
  const packWithText = (archive: string, name: string, text: string) => {
    const members: Parameters<typeof tarOf>[0] = [
      [name, readFileSync(join(folder, name))],
      [name.replace(/\w+$/, 'txt'), Buffer.from(text)],
    ];
    mkdirSync(join(folder, dirname(archive)));
    writeFileSync(join(folder, archive), tarOf(members));
  };
  copy('a.jpg', 'data/scenes/images/a.jpg');
  copy('mask.png', 'data/scenes/masks/a.png');
  packWithText('data/captions/0.tar', 'a.jpg', 'A test card');
  packWithText('data/speech/0.tar', 'tone.flac', 'beep');
  copy('clip.mp4', 'data/clip.mp4');
  writeFileSync(join(folder, 'data/clips.txt'), 'clip.mp4 0\n');
  cpSync(join(packageRoot, 'test/fixtures/imports/resnet50.body'), join(folder, 'model.dali'));
  writeFileSync(join(folder, 'preprocessor_config.json'), '{ "image_processor_type": "CLIPImageProcessor" }');
}

/** Makes `folder` afresh as a user's checkout, with the inputs in it and the TypeScript client installed. */
export function makeCheckout(folder: string, inputs: string, code: string): void {
  rmSync(folder, { recursive: true, force: true });
  cpSync(inputs, folder, { recursive: true });
  for (const name of COPIED.filter((each) => code.includes(`${each}/`))) {
    cpSync(join(packageRoot, name), join(folder, name), { recursive: true });
  }
  for (const name of LINKED) symlinkSync(join(packageRoot, name), join(folder, name));
  mkdirSync(join(folder, 'build'));
  symlinkSync(resolve(dirname(testingAddonPath())), join(folder, 'build/Release'));

  const client = join(folder, 'node_modules/headrace-client');
  mkdirSync(client, { recursive: true });
  writeFileSync(join(client, 'package.json'), JSON.stringify({ type: 'module', exports: './index.js' }));
  writeFileSync(join(client, 'index.js'), `export * from ${JSON.stringify(join(packageRoot, 'dist/client.js'))};`);
}
