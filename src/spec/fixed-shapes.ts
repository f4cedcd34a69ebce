// What a graph fixes of its outputs' shapes, whatever the samples are. The engine works out shapes only for real
// samples, but model servers' clients ask beforehand. This knows the usual image operators, and claims nothing of others.
import type { Constant, Graph, GraphNode } from '../addon/types.js';

/** An extent that varies, or is not known. */
const FREE = -1;

/** `name` is the axis's letter in the layout, if it is known to have one. */
type Axes = { name: string; extent: number }[];
type Args = GraphNode['args'];
type Rule = (input: Axes, args: Args) => Axes | undefined;

const axesOf = (layout: string): Axes => [...layout].map((name) => ({ name, extent: FREE }));
const layoutOf = (axes: Axes) => axes.map(({ name }) => name).join('');
const hasOnly = (args: Args, names: RegExp) => Object.keys(args).every((name) => names.test(name));
const numbersIn = (value: Args[string] | undefined) => (Array.isArray(value) ? value : []);

/** Sets the height and width of an image or a sequence, from one number for both or from two. */
function withSides(input: Axes, sides: (number | undefined)[]): Axes | undefined {
  if (!/^F?(HWC|CHW)$/.test(layoutOf(input))) return undefined;
  const extentOf = (side = 0) => (sides.length <= 2 && Number.isInteger(side) && side > 0 ? side : FREE);
  const extents: Record<string, number> = { H: extentOf(sides[0]), W: extentOf(sides.at(-1)) };
  return input.map(({ name, extent }) => ({ name, extent: extents[name] ?? extent }));
}

const withChannels = (input: Axes, extent: number) =>
  input.map((axis) => (axis.name === 'C' ? { name: 'C', extent } : axis));

const CHANNELS: Record<string, number> = { rgb: 3, bgr: 3, ycbcr: 3, gray: 1, index: 1 };
const channelsOf = ({ output_type: type = 'rgb' }: Args) => (typeof type === 'string' && CHANNELS[type]) || FREE;

const EXACT_RESIZE =
  /^(size|resize_[xy]|mode|roi_\w+|subpixel_scale|interp_type|(min|mag)_filter|antialias|dtype|compat)$/;

const resize: Rule = (input, args) => {
  const { size, resize_x: x, resize_y: y, mode = 'default' } = args;
  const isExact = hasOnly(args, EXACT_RESIZE) && (mode === 'default' || mode === 'stretch');
  return withSides(input, !isExact ? [] : size ? numbersIn(size) : [numbersIn(y)[0], numbersIn(x)[0]]);
};

const crop: Rule = (input, args) => {
  const { crop: window, crop_h: height, crop_w: width } = args;
  // A third number, also one that a sample brings, crops the frames.
  if (args.crop_d || (input.length > 3 && window && numbersIn(window).length !== 2)) return undefined;
  if (!window && !height && !width) return input;
  if (args.out_of_bounds_policy === 'trim_to_shape') return withSides(input, []);
  return withSides(input, window ? numbersIn(window) : [numbersIn(height)[0], numbersIn(width)[0]]);
};

const cropMirrorNormalize: Rule = (input, args) => {
  let axes = crop(input, args);
  if (!axes || !/^F?(HWC|CHW)$/.test(layoutOf(axes))) return undefined;
  if (numbersIn(args.pad_output)[0]) axes = withChannels(axes, FREE);
  const { output_layout: order = axes.length > 3 ? 'FCHW' : 'CHW' } = args;
  if (order === '') return axes;
  if (typeof order !== 'string') return undefined;
  const ordered = [...order].flatMap((letter) => axes.filter(({ name }) => name === letter));
  return ordered.length === axes.length ? ordered : undefined;
};

const transpose: Rule = (input, args) => {
  const order = args.perm ? numbersIn(args.perm) : [...input.keys()].reverse();
  const axes = order.flatMap((axis) => input[axis] ?? []);
  if (axes.length !== input.length) return undefined;
  const keepsNames = !args.output_layout && numbersIn(args.transpose_layout)[0] !== 0;
  return keepsNames ? axes : axes.map(({ extent }) => ({ name: '', extent }));
};

const RULES: [operators: RegExp, rule: Rule][] = [
  [/^(cast|flip|normalize|lookup_table|erase|gaussian_blur)$/, (input) => input],
  [/^(laplacian|water|sphere|jitter|grid_mask|jpeg_compression_distortion|noise\.\w+)$/, (input) => input],
  [/^(brightness|contrast|brightness_contrast|color_twist|hsv|hue|saturation)$/, (input) => input],
  [
    /^color_space_conversion$/,
    (input, args) => (layoutOf(input).includes('C') ? withChannels(input, channelsOf(args)) : undefined),
  ],
  [/^resize$/, resize],
  [/^random_resized_crop$/, (input, { size }) => withSides(input, numbersIn(size))],
  [/^crop$/, crop],
  [/^crop_mirror_normalize$/, cropMirrorNormalize],
  [/^transpose$/, transpose],
];

function axesOfNode({ op, inputs, args }: GraphNode, known: (Axes | undefined)[]): Axes | undefined {
  if (/^decoders\.image(_crop|_random_crop|_slice)?$/.test(op)) {
    return withChannels(axesOf('HWC'), op.endsWith('slice') ? FREE : channelsOf(args));
  }
  if (op === 'external_source') {
    if (typeof args.layout === 'string' && args.layout !== '') return axesOf(args.layout);
    const [rank] = numbersIn(args.ndim);
    return rank === undefined ? undefined : Array.from({ length: rank }, () => ({ name: '', extent: FREE }));
  }
  const tensors = inputs.filter((input) => 'node' in input);
  const input = tensors[0]?.output === 0 ? known[tensors[0].node] : undefined;
  if (!input) return undefined;
  if (op.startsWith('math.')) {
    const broadcasts = (shape: number[]) =>
      shape.length <= input.length &&
      shape.every((extent, axis) => extent === 1 || extent === input.at(axis - shape.length)?.extent);
    // A parameter that is a list may have any length.
    const isFixed = ({ shape, parameter }: Constant) => (parameter ? shape.length === 0 : broadcasts(shape));
    return tensors.length === 1 && inputs.every((each) => 'node' in each || isFixed(each)) ? input : undefined;
  }
  return inputs[0] === tensors[0] ? RULES.find(([operators]) => operators.test(op))?.[1](input, args) : undefined;
}

/** A sample's shape for each output's name, with -1 for the extents that are not fixed. Unknown ranks are left out. */
export function fixedShapes({ nodes, outputs }: Graph): Map<string, number[]> {
  const known: (Axes | undefined)[] = [];
  for (const node of nodes) known.push(axesOfNode(node, known));
  return new Map(
    outputs.flatMap(({ name, from, concat }): [string, number[]][] => {
      const axes = from.output === 0 ? known[from.node] : undefined;
      // The first axis of joined samples takes the place of the batch's.
      const own: [string, number[]][] = axes ? [[name, axes.slice(concat ? 1 : 0).map(({ extent }) => extent)]] : [];
      return concat ? [...own, [`${name}.counts`, []]] : own;
    }),
  );
}
