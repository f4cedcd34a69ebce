import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { encodeFrame } from '../../src/frames/frame.js';
import { encodeNpyHeader } from '../../src/frames/npy.js';
import type { Tensor } from '../../src/frames/tensor.js';
import { file, png, wav } from '../support/inputs.js';
import { tarOf } from '../support/tar.js';
import { tfrecordOf } from '../support/tfrecord.js';
import type { Dice } from './dice.js';
import * as random from './random-values.js';

const IMAGE = png(7, 5, 100);

/** Where the readers find something, which no schema tells. */
export const SOURCES: Record<string, object> = {
  'readers.file': { file_root: 'images' },
  'readers.coco': { annotations_file: 'images/coco.json' },
  'readers.sequence': { file_root: 'images', sequence_length: 1 },
  'readers.nemo_asr': { manifest_filepaths: 'speech.json' },
  'readers.numpy': { file_root: 'arrays' },
  'readers.webdataset': { paths: 'a.tar', ext: 'png' },
  'readers.tfrecord': { path: 'a.tfrecord', features: { image: { dtype: 'string' } } },
};

export function writeSources(root: string): void {
  for (const folder of ['images/class', 'arrays']) mkdirSync(join(root, folder), { recursive: true });
  const files = {
    'images/class/a.png': IMAGE,
    'images/coco.json': JSON.stringify({
      images: [{ id: 1, file_name: 'class/a.png', width: 7, height: 5 }],
      annotations: [{ image_id: 1, category_id: 2, bbox: [1, 1, 3, 2], segmentation: [[1, 1, 4, 1, 4, 3]] }],
      categories: [{ id: 2 }],
    }),
    'arrays/a.npy': Buffer.concat([encodeNpyHeader('uint8', [2, 2, 3]), Buffer.alloc(12)]),
    'speech.json': JSON.stringify({ audio_filepath: 'a.wav', text: 'a', offset: 0.001 }),
    'a.wav': wav([1, 2, 3, 4]),
    'a.tar': tarOf(['a.png', 'b.png', 'c.png'].map((name) => [name, IMAGE])),
    'a.tfrecord': tfrecordOf([{ image: [IMAGE] }, { image: [] }]),
  };
  for (const [name, bytes] of Object.entries(files)) writeFileSync(join(root, name), bytes);
}

const familyOf = ({ name }: random.Operator) => name.replace(/^experimental\.(?=readers)/, '').split('.')[0];

/** A short graph that the schemas allow, around a given operator, and a batch for it. */
export class RandomSpec {
  readonly nodes: { id: string; op: string; inputs?: unknown[]; args: Record<string, unknown> }[] = [];
  private readonly tensors: [string, Tensor][] = [];
  private readonly values: string[] = [];
  private readonly samples: number;
  private readonly reads: boolean;
  /** Lists mostly have to agree in length. */
  private readonly usualLength: number;
  readonly spec: object;

  constructor(
    private readonly dice: Dice,
    private readonly operators: random.Operator[],
    first: random.Operator,
  ) {
    this.samples = 1 + dice.below(3);
    this.usualLength = dice.pick([2, 2, 3]);
    this.reads = familyOf(first) === 'readers';
    this.add(first);
    const followers = operators.filter((operator) => operator.max_inputs > 0);
    for (let left = dice.pick([0, 0, 0, 1, 1, 2]); left > 0; left--) this.add(pickByFamily(dice, followers));
    const shown = [this.values.at(-1), ...(dice.oneIn(5) ? [dice.pick(this.values)] : [])];
    this.spec = {
      batch_size: this.samples + dice.below(2),
      seed: dice.below(100),
      on_error: dice.pick(['fail', 'fail', 'skip']),
      nodes: this.nodes,
      outputs: shown.map((from, index) => ({ name: `out${index}`, from, ragged: !dice.oneIn(8) })),
    };
  }

  get frame(): Uint8Array | undefined {
    return this.tensors.length > 0 ? encodeFrame(this.tensors, { seed: '1' }) : undefined;
  }

  /** Schemas do not say how arguments bear on each other, so one that a refusal names is dropped or drawn again. */
  mend(refusal: Record<string, unknown>): boolean {
    const node = this.nodes.find(({ id }) => id === refusal.node);
    const operator = this.operators.find(({ name }) => name === node?.op);
    const argument = operator?.args.find(({ name }) => name === refusal.argument);
    if (!node || !argument) return false;
    if (argument.name in node.args && this.dice.oneIn(2)) delete node.args[argument.name];
    else node.args[argument.name] = this.argument(argument);
    return true;
  }

  private source(args: Record<string, unknown>, sample: () => Tensor): string {
    const id = `x${this.nodes.length || ''}`;
    this.nodes.push({ id, op: 'external_source', args });
    for (let index = 0; index < this.samples; index++) this.tensors.push([`${id}/${index}`, sample()]);
    return id;
  }

  private data(operator: random.Operator): string {
    const { dice } = this;
    if (familyOf(operator) === 'decoders') return this.source({}, () => file(IMAGE));
    const [layout, dtype] = [dice.oneIn(3) ? dice.pick(random.LAYOUTS) : 'HWC', random.anyDtype(dice)];
    return this.source(dice.oneIn(5) ? {} : { layout }, () => random.noise(dice, dtype, random.shapeFor(dice, layout)));
  }

  private operand(operator: random.Operator, position: number): unknown {
    const { dice, values } = this;
    if (position === 0) return values.at(-1) ?? this.data(operator);
    if (!this.reads && dice.oneIn(4)) return this.data(operator);
    if (dice.oneIn(3)) return dice.pick(this.nodes).id;
    const number = () => random.numberFor(dice, {});
    return dice.oneIn(2) ? number() : { value: dice.times(dice.pick([0, 1, 3, 3]), number) };
  }

  private argument(argument: random.Argument): unknown {
    const { dice } = this;
    const length = dice.oneIn(4) ? dice.pick([0, 1, 1, 2, 3, 4, 9]) : this.usualLength;
    if (!argument.per_sample || this.reads || !dice.oneIn(4)) return random.valueFor(dice, argument, length);
    const shape = argument.list ? [length] : [];
    return { from: this.source({}, () => random.sampleFor(dice, argument, shape)) };
  }

  private add(operator: random.Operator): void {
    const { dice } = this;
    if (operator.name === 'external_source') return void this.values.push(this.data(operator));
    const { min_inputs: least, max_inputs: most } = operator;
    const count = least + dice.below(Math.min(most - least, 3) + 1);
    const inputs = dice.times(count, (position) => this.operand(operator, position));
    const usable = operator.args.filter(({ support }) => support === 'supported');
    const known = SOURCES[operator.name] ?? {};
    const chosen = new Set([
      ...usable.filter(({ name, required }) => required && !(name in known)),
      ...dice.times(Math.min(usable.length, dice.pick([1, 1, 2, 2, 3, 4])), () => dice.pick(usable)),
      // An operator's main argument comes first, and few do anything without it.
      ...usable.slice(0, this.reads || dice.oneIn(2) ? 0 : 1),
    ]);
    const args = { ...known, ...Object.fromEntries([...chosen].map((each) => [each.name, this.argument(each)])) };
    const id = `n${this.nodes.length}`;
    this.nodes.push({ id, op: operator.name, inputs, args });
    this.values.push(operator.outputs > 1 && dice.oneIn(4) ? `${id}:${dice.below(operator.outputs)}` : id);
  }
}

/** So that the many `math.*` do not crowd out the rest. */
export function pickByFamily(dice: Dice, operators: random.Operator[]): random.Operator {
  const family = dice.pick([...new Set(operators.map(familyOf))]);
  return dice.pick(operators.filter((operator) => familyOf(operator) === family));
}
