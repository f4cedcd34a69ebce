import t from 'tap';
import { valuesOf } from '../support/inputs.js';
import { range, readAll, serveData } from '../support/readers.js';

const { service, write, refusal } = await serveData(t);
for (const name of ['a', 'b', 'c']) write(`coco/${name}.jpg`);

const SQUARE = [1, 0, 3, 0, 3, 1, 1, 1];
const coco = {
  info: { note: 'with "quotes", [brackets] and a \\' },
  annotations: [
    {
      id: 1,
      image_id: 9,
      category_id: 18,
      bbox: [1, 0, 2, 1],
      segmentation: [SQUARE, [0.25, 1e-3, -1.5, 2, 1 / 3, 0]],
    },
    {
      id: 2,
      image_id: '3',
      category_id: 3,
      bbox: [0, 0, 4, 2],
      iscrowd: 1,
      segmentation: { size: [2, 4], counts: '125N' },
    },
    { id: 3, image_id: 9, category_id: 3, bbox: [0, 1, 1, 1], segmentation: { size: [2, 4], counts: [1, 1, 6] } },
    { id: 4, image_id: 9, category_id: 3, bbox: [0, 0, 0.05, 1] },
    { id: 5, image_id: 77, category_id: 3, bbox: [0, 0, 1, 1] },
  ],
  images: Object.entries({ a: 9, b: 3, c: 5 }).map(([name, id]) => ({
    id,
    file_name: `${name}.jpg`,
    width: 4,
    height: 2,
  })),
  categories: [
    { id: 18, name: 'dog' },
    { id: 3, name: 'café' },
  ],
};

/** By key, the values of each output after the first. */
async function annotationsOf(content: string | Uint8Array, args: object, count: number) {
  write('coco/all.json', content);
  const outputs = range(count).map((index) => ({ name: `out${index}`, from: `read:${index + 1}`, ragged: true }));
  const nodes = [{ id: 'read', op: 'readers.coco', args: { annotations_file: 'coco/all.json', ...args } }];
  await service.put('data', { batch_size: 4, nodes, outputs });
  const [batch] = await readAll(service);
  return batch?.keys.map((key, at) => [key, ...outputs.map(({ name }) => valuesOf(batch.outputs[name]![at]!))]);
}

t.test('boxes and labels come in the order of the ids, however the file was saved', async (t) => {
  const wanted = [
    ['b.jpg', [0, 0, 1, 1], [2], [3]],
    ['c.jpg', [], [], [5]],
    ['a.jpg', [0.25, 0, 0.75, 0.5, 0, 0.5, 0.25, 1], [1, 2], [9]],
  ];
  const indented = `\ufeff${JSON.stringify(coco, null, 2).replaceAll('\n', '\r\n')}`;
  for (const content of [JSON.stringify(coco), indented, Buffer.from(indented, 'utf16le')])
    t.same(await annotationsOf(content, { ltrb: true, ratio: true, image_ids: true }, 3), wanted);
  t.match((await service.get('data')).json.dataset, {
    classes: ['background', 'dog', 'café'],
    passed_over: [
      { reason: /negative or under 0.1/, count: 1, examples: ['id 4'] },
      { count: 1, examples: ['77'] },
    ],
  });
  const chosen = { images: ['a.jpg', 'b.jpg'], include_iscrowd: false, skip_empty: true, avoid_class_remapping: true };
  t.same(await annotationsOf(JSON.stringify(coco), chosen, 2), [['a.jpg', [1, 0, 2, 1, 0, 1, 1, 1], [18, 3]]]);
});

t.test('masks come as polygons or as pixels', async (t) => {
  const [, , polygons] = (await annotationsOf(JSON.stringify(coco), { polygon_masks: true }, 4)) ?? [];
  t.same(polygons?.slice(3), [[0, 0, 4, 0, 4, 7], [...SQUARE, 0.25, 1e-3, -1.5, 2, 1 / 3, 0].map(Math.fround)]);
  const masks = await annotationsOf(JSON.stringify(coco), { pixelwise_masks: true }, 3);
  t.same(
    masks?.map((each) => each[3]),
    [[0, 2, 0, 0, 2, 0, 0, 0], Array(8).fill(0), [0, 1, 1, 0, 2, 0, 0, 0]],
  );
});

t.test('what labelling tools and converters write is read, and what is lost is reported', async (t) => {
  const object = { image_id: 9, category_id: 18, bbox: ['1.0', '0', 2, ' 1'], iscrowd: 'false' };
  const points = range(4).map((at) => SQUARE.slice(2 * at, 2 * at + 2));
  const annotations = [
    { ...object, id: 1, segmentation: points },
    { ...object, id: 2, category_id: 3, segmentation: { size: [2, 4], counts: "b'125N'" } },
    { ...object, id: 3, segmentation: [] },
    { ...object, id: 4, bbox: [3, 1, -2, -1] },
  ];
  const images = [coco.images[0], { id: 10, file_name: 'b.jpg', width: null, height: null }];
  const text = `${JSON.stringify({ ...coco, images, annotations })}\r\n`;
  const box = [0.25, 0, 0.5, 0.5];
  t.same(await annotationsOf(text, { ratio: true, include_iscrowd: false, polygon_masks: true }, 3), [
    ['a.jpg', [...box, ...box, ...box], [1, 2, 1], [0, 0, 4]],
    ['b.jpg', [], [], []],
  ]);
  t.match((await service.get('data')).json.dataset, {
    passed_over: [
      { reason: /negative/, examples: ['id 4'] },
      { reason: /no "segmentation"/, examples: ['id 3'] },
      { reason: /run lengths/, examples: ['id 2'] },
    ],
  });
  const masks = await annotationsOf(text, { pixelwise_masks: true, skip_empty: true }, 3);
  t.same(masks?.[0]?.[3], [0, 2, 1, 0, 2, 0, 0, 0]);
});

t.test('a file of many chunks keeps every coordinate, in a fraction of its size', async (t) => {
  const polygonOf = (id: number) => range(60).map((at) => ((id * 7 + at * 131) % 64000) / 100);
  const annotations = range(9000).map((id) => ({
    id,
    image_id: id % 900 ? 3 : 9,
    category_id: 3,
    bbox: [0, 0, 1, 1],
    segmentation: [polygonOf(id)],
  }));
  const text = JSON.stringify({ ...coco, annotations });
  const [only] = (await annotationsOf(text, { polygon_masks: true, images: ['a.jpg'] }, 4)) ?? [];
  t.same(
    only?.[4],
    range(10)
      .flatMap((at) => polygonOf(900 * at))
      .map(Math.fround),
  );
  const { owners } = (await service.get('/v1/admin/memory')).json as { owners: { purpose: string; bytes: number }[] };
  const held = owners.filter(({ purpose }) => purpose === 'annotations').reduce((sum, { bytes }) => sum + bytes, 0);
  t.ok(held > 0 && held < text.length / 2, `${held} bytes for ${text.length}`);
});

t.test('a file that cannot be used is refused with its cause', async (t) => {
  const changed = (fields: object) => JSON.stringify({ ...coco, ...fields });
  const withRuns = (counts: unknown) =>
    changed({ annotations: [{ ...coco.annotations[1], segmentation: { size: [2, 4], counts } }] });
  const faults: [string, RegExp][] = [
    [`${changed({})}\n${changed({})}`, /goes on after its JSON object/],
    [changed({ annotations: { 1: coco.annotations[0] } }), /"annotations" that is no list/],
    [
      changed({ annotations: [{ ...coco.annotations[0], image_id: '009' }] }),
      /"image_id" "009", and an image the "id" 9/,
    ],
    [changed({ images: [{ id: 9, file_name: 'a.jpg' }] }), /no "width" and "height" for "a.jpg"/],
    [withRuns([1, 2, 3, 4]), /runs of 10 pixels, in a "size" of 8/],
    [withRuns('eJz+AA=='), /sound "counts"/],
    [JSON.stringify(coco).slice(0, -40), /cut short/],
    ['[]', /is no JSON object/],
    [JSON.stringify(coco).replace('"iscrowd":1', '"iscrowd":True'), /is no valid JSON/],
    [changed({ images: [] }), /lists no "images"/],
    [changed({ images: [...coco.images, ...coco.images] }), /two images with the id 9/],
    [changed({ categories: [{ id: 3 }] }), /category 18, which is not among/],
    [changed({ annotations: [{ id: 1, image_id: 9, caption: 'a dog' }] }), /no annotation with a "bbox"/],
    [changed({ annotations: [{ id: 6, bbox: [1, 2] }] }), /annotation 6, and not four numbers/],
  ];
  for (const [content, detail] of faults) {
    write('coco/bad.json', content);
    t.match(await refusal('coco', { annotations_file: 'coco/bad.json', pixelwise_masks: true }), {
      status: 422,
      argument: 'annotations_file',
      detail,
    });
  }
  write('coco/bad.json', changed({ annotations: [{ ...coco.annotations[0], category_id: 0 }] }));
  const ownIds = { annotations_file: 'coco/bad.json', pixelwise_masks: true, avoid_class_remapping: true };
  t.match(await refusal('coco', ownIds), { detail: /category 0 as the background/ });
});

t.test('nothing stays behind', async (t) => {
  await service.request('DELETE', 'data');
  await service.drains(t);
});
