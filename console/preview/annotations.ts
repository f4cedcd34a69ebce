// Which of a preview's outputs are boxes, points or masks, and which image each belongs on. A spec says neither, so
// these are first guesses that the view lets the user change.
import type { Pipeline, Preview } from '#client';
import { ownerOf, referenceIn, type SpecNode } from '../kit/spec.js';

export type TensorPreview = Preview['nodes'][number]['outputs'][number];

/** An output of a node. Its name is `id`, or `id:1` from the second on. */
export interface Output {
  name: string;
  tensor: TensorPreview;
}

export type BoxFormat = 'ltrb' | 'xywh';

export interface Annotation {
  kind: 'boxes' | 'points' | 'mask';
  /** The images that it can be drawn on. */
  images: Output[];
  /** Undefined where nothing in the spec says that it is an annotation. */
  image?: Output;
  format: BoxFormat;
}

/** The operators that take or give boxes, each with the format that it has by default. */
const BOX_FORMATS = new Map<string, BoxFormat>([
  ['readers.coco', 'xywh'],
  ['bb_flip', 'xywh'],
  ['bbox_paste', 'xywh'],
  ['bbox_rotate', 'ltrb'],
  ['crop_boxes', 'ltrb'],
  ['random_bbox_crop', 'ltrb'],
  ['ssd_random_crop', 'ltrb'],
]);
const POINT_OPERATORS = ['readers.coco', 'coord_flip', 'coord_transform', 'segmentation.select_masks'];

export const nameOf = (id: string, index: number) => (index > 0 ? `${id}:${index}` : id);

/** Of a single image, as the server draws it. */
export function sizeOf({ shape, layout }: TensorPreview): { height: number; width: number; channels: number } {
  const [a = 1, b = 1, c = 1] = shape;
  const hasPlanes = shape.length === 3 && (layout === 'CHW' || (layout !== 'HWC' && c > 4));
  return hasPlanes ? { height: b, width: c, channels: a } : { height: a, width: b, channels: c };
}

const sourcesOf = ({ inputs = [], args = {} }: SpecNode) =>
  [...inputs, ...Object.values(args).map(referenceIn)].filter((each) => typeof each === 'string').map(ownerOf);

/** The node and all that it depends on, the nearest first. */
function lineageOf({ nodes }: Pipeline, name: string): SpecNode[] {
  const byId = new Map(nodes.map((node) => [node.id, node]));
  const lineage = new Set([byId.get(ownerOf(name))]);
  for (const node of lineage) for (const id of node ? sourcesOf(node) : []) lineage.add(byId.get(id));
  return [...lineage].filter((node) => node !== undefined);
}

function formatAt({ op, args: { ltrb, bbox_layout } = {} }: SpecNode): BoxFormat | undefined {
  if (typeof bbox_layout === 'string' && bbox_layout !== '') return bbox_layout.includes('W') ? 'xywh' : 'ltrb';
  return ltrb === undefined ? BOX_FORMATS.get(op) : ltrb ? 'ltrb' : 'xywh';
}

const isPicture = ({ pictures }: TensorPreview) => pictures.length === 1 && pictures[0]?.frame === undefined;

/** One channel of whole numbers is a mask, unless it may be a grey photo. */
function isMask(tensor: TensorPreview, lineage: SpecNode[]): boolean {
  if (!isPicture(tensor) || sizeOf(tensor).channels > 1 || tensor.dtype.includes('float')) return false;
  const hasLabels = lineage.some(({ args }) => args?.output_type === 'index' || args?.pixelwise_masks);
  return hasLabels || !['uint8', 'uint16'].includes(tensor.dtype) || (tensor.range?.max ?? 0) < 32;
}

/**
 * A mask belongs on an image of its size. Then what the pipeline delivers belongs together, and so does what depends on
 * the same nodes, such as one coin flip. Of images that are equal in all this, the earliest is taken.
 */
function likeliestImage(pipeline: Pipeline, { name, tensor }: Output, images: Output[]): Output | undefined {
  const isDelivered = (each: string) => pipeline.outputs.some(({ from }) => from.replace(/:0$/, '') === each);
  const own = lineageOf(pipeline, name);
  const scoreOf = (image: Output) => {
    const [size, mine] = [sizeOf(image.tensor), sizeOf(tensor)];
    const fits = !tensor.rows && size.width === mine.width && size.height === mine.height;
    const shared = lineageOf(pipeline, image.name).filter((node) => own.includes(node)).length;
    return shared + (fits ? 2e6 : 0) + (isDelivered(name) && isDelivered(image.name) ? 1e6 : 0);
  };
  const scores = images.map(scoreOf);
  return images[scores.indexOf(Math.max(...scores))];
}

/** By the output's name. */
export function annotationsIn(pipeline: Pipeline, { nodes }: Preview): Map<string, Annotation> {
  const outputs = nodes.flatMap(({ id, outputs }) =>
    outputs.map((tensor, index) => ({ name: nameOf(id, index), tensor })),
  );
  const masks = outputs.filter(({ name, tensor }) => isMask(tensor, lineageOf(pipeline, name)));
  const images = outputs.filter((output) => isPicture(output.tensor) && !masks.includes(output));
  const annotationOf = (output: Output): Annotation => {
    const { name, tensor } = output;
    const kind = !tensor.rows ? 'mask' : tensor.shape[1] === 4 ? 'boxes' : 'points';
    const readers = pipeline.nodes.filter((node) => sourcesOf(node).includes(ownerOf(name)));
    const near = [...lineageOf(pipeline, name), ...readers];
    const format = near.map(formatAt).find(Boolean);
    // Anchors' offsets are no longer boxes.
    const isEncoded = lineageOf(pipeline, name).some(({ op }) => op === 'box_encoder');
    const isKnown = {
      mask: true,
      boxes: format && !isEncoded,
      points: near.some(({ op }) => POINT_OPERATORS.includes(op)),
    }[kind];
    return {
      kind,
      images,
      image: isKnown ? likeliestImage(pipeline, output, images) : undefined,
      format: format ?? 'ltrb',
    };
  };
  const annotations = images.length > 0 ? outputs.filter((output) => output.tensor.rows ?? masks.includes(output)) : [];
  return new Map(annotations.map((output) => [output.name, annotationOf(output)]));
}
