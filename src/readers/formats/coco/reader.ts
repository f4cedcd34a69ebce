import { dtypes, type Tensor, tensorOfBytes, typedArrays } from '../../../frames/tensor.js';
import { argument, flag, type ReaderArguments, refused } from '../../arguments.js';
import { argumentError, blaming, fileError } from '../../errors.js';
import type { FileReader } from '../format.js';
import type { CocoImage, CocoObject } from './annotations.js';
import { type CocoTable, listCoco } from './listing.js';
import { orientAsAnnotated } from './orientation.js';

const OPTIONAL_OUTPUTS = ['polygon_masks', 'polygon_masks', 'pixelwise_masks', 'image_ids'];
const LEAST_OUTPUTS = 3;

/** A small one lies in Node's pool, since an ArrayBuffer of its own would cost more than the rest of its sample. */
function tensorOf(dtype: 'int32' | 'float32' | 'float64', shape: number[], numbers: number[]): Tensor {
  const data = Buffer.allocUnsafe(numbers.length * dtypes[dtype].size);
  new typedArrays[dtype](data.buffer, data.byteOffset, numbers.length).set(numbers);
  return { dtype, shape, data };
}

/** For a list of x and y in turn. Each step rounds to float32, as in DALI. */
function scaled(numbers: number[], { width, height }: CocoImage, args: ReaderArguments): number[] {
  return args.flag('ratio') ? numbers.map((number, at) => Math.fround(number) / (at % 2 ? height : width)) : numbers;
}

function boxesOf(objects: CocoObject[], image: CocoImage, args: ReaderArguments): Tensor {
  const [ltrb, numbers] = [args.flag('ltrb'), [] as number[]];
  for (const { box } of objects) {
    const [x = 0, y = 0, width = 0, height = 0] = box;
    numbers.push(x, y, ltrb ? x + width : width, ltrb ? y + height : height);
  }
  return tensorOf('float32', [objects.length, 4], scaled(numbers, image, args));
}

function polygonsOf(objects: CocoObject[], image: CocoImage, args: ReaderArguments): Tensor[] {
  const [polygons, vertices]: [number[], number[]] = [[], []];
  for (const [index, { pieces }] of objects.entries()) {
    for (const { numbers } of pieces) {
      polygons.push(index, vertices.length / 2, (vertices.length + numbers.length) / 2);
      for (const number of numbers) vertices.push(number);
    }
  }
  return [
    tensorOf('int32', [polygons.length / 3, 3], polygons),
    tensorOf('float32', [vertices.length / 2, 2], scaled(vertices, image, args)),
  ];
}

/** What `segmentation.draw_coco_mask` takes. */
function drawingOf(objects: CocoObject[], labels: number[], { width, height }: CocoImage, name: string): Tensor {
  const list = [height, width];
  for (const [index, { pieces }] of objects.entries()) {
    for (const { isRuns, numbers } of pieces) {
      if (isRuns && (numbers[0] !== height || numbers[1] !== width)) {
        const sizes = `${numbers[1]}×${numbers[0]}, but its "width" and "height" are ${width}×${height}`;
        throw fileError('invalid_sample', name, `has a mask of ${sizes}`);
      }
      const own = isRuns ? numbers.slice(2) : numbers;
      list.push(labels[index] as number, Number(isRuns), own.length);
      for (const number of own) list.push(number);
    }
  }
  return tensorOf('float64', [list.length], list);
}

export const cocoReader: FileReader = {
  kind: 'files',
  name: 'readers.coco',
  doc:
    "Reads a COCO dataset, with the same results as DALI. It returns each image's encoded bytes, its float32 " +
    'boxes [objects, 4] and its int32 labels [objects], followed by any outputs of `polygon_masks`, ' +
    '`pixelwise_masks` and `image_ids`. Images are ordered by id, and labels number the "categories" from 1. If ' +
    'a JPEG has a 90-degree EXIF rotation but the annotations give its unrotated size, the rotation is ' +
    'removed, so that the decoded image matches its boxes.',
  args: [
    argument('annotations_file', 'string', "The JSON file, in COCO's format.", { required: true }),
    argument(
      'file_root',
      'string',
      'The folder that image names are relative to. The default is the folder of `annotations_file`.',
    ),
    argument('images', 'string', 'The names of the images to read, in this order; by default all.', { list: true }),
    flag('ltrb', 'Boxes are `[left, top, right, bottom]` instead of `[x, y, width, height]`.'),
    flag('ratio', "Returns boxes and vertices as fractions of the image's size instead of pixels."),
    argument('size_threshold', 'float', 'Skips objects with a side shorter than this many pixels.', { default: 0.1 }),
    argument('include_iscrowd', 'bool', 'Keeps the objects that are marked as crowds.', { default: true }),
    flag('skip_empty', 'Leaves out images that have no object left.'),
    flag('avoid_class_remapping', 'Uses the category ids as labels.'),
    flag(
      'polygon_masks',
      'Adds two outputs: the polygons as int32 [polygons, 3] (object index, first vertex, end vertex), and the ' +
        'vertices as float32 [vertices, 2]. RLE masks have no polygons.',
    ),
    flag('pixelwise_masks', 'Adds a mask of labels, as `segmentation.draw_coco_mask` draws it.'),
    flag('image_ids', "Adds the image's id, as int32 [1]."),
    argument(
      'adjust_orientation',
      'bool',
      "Whether the images' decoder turns them upright. It is taken from a decoder that reads this node. Where " +
        'neither has it, a photo whose size does not tell whether it was labelled upright or as stored is a bad sample.',
    ),
    ...refused(
      'masks',
      'preprocessed_annotations',
      'save_preprocessed_annotations',
      'save_preprocessed_annotations_dir',
    ),
    ...refused('dump_meta_files', 'dump_meta_files_path', 'meta_files_path', 'save_img_ids'),
  ],
  outputs: LEAST_OUTPUTS,
  optionalOutputs: OPTIONAL_OUTPUTS.map((arg) => ({ arg })),
  countOutputs(args) {
    if (args.flag('polygon_masks') && args.flag('pixelwise_masks'))
      throw argumentError('pixelwise_masks', 'cannot be true together with "polygon_masks"');
    return LEAST_OUTPUTS + OPTIONAL_OUTPUTS.filter((name) => args.flag(name)).length;
  },
  async list(args, lister) {
    const file = args.text('annotations_file') ?? '';
    const folder = args.text('file_root') ?? file.slice(0, file.lastIndexOf('/') + 1);
    const { size, version } = await blaming('annotations_file', lister.files.open(file));
    const table = await blaming('annotations_file', listCoco(file, args, lister));
    return {
      table,
      stamp: `${size}@${version}`,
      folder,
      argument: args.has('file_root') ? 'file_root' : 'annotations_file',
      origin: `${folder}\0${file}`,
    };
  },
  decode({ name, bytes, label }, args, list) {
    const table = list.table as CocoTable;
    const image = table.annotations.imageAt(label);
    const { objects } = image;
    const turns = args.has('adjust_orientation') ? args.flag('adjust_orientation') : undefined;
    orientAsAnnotated({ name, bytes }, image, turns, table.addon);
    const labels = objects.map(({ category }) => table.labels[category] as number);
    return [
      tensorOfBytes(bytes),
      boxesOf(objects, image, args),
      tensorOf('int32', [labels.length], labels),
      ...(args.flag('polygon_masks') ? polygonsOf(objects, image, args) : []),
      ...(args.flag('pixelwise_masks') ? [drawingOf(objects, labels, image, name)] : []),
      ...(args.flag('image_ids') ? [tensorOf('int32', [1], [image.id])] : []),
    ];
  },
  finish: (args) =>
    args.flag('pixelwise_masks')
      ? { output: LEAST_OUTPUTS, op: 'segmentation.draw_coco_mask', inputs: [], args: {} }
      : undefined,
};
