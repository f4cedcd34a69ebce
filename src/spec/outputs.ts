// Operators whose last outputs depend on the node, as in DALI.
import type { OperatorSchema } from '../addon/types.js';
import { flag } from '../readers/arguments.js';
import type { SpecNode } from './schema.js';

/** The engine gives these operators all their outputs, and leaves empty those that a node does not have. */
const OPTIONAL_OUTPUTS: Record<string, OperatorSchema['optionalOutputs']> = {
  bbox_rotate: [{ input: 1 }],
  random_bbox_crop: [{ input: 1 }, { arg: 'output_bbox_indices' }],
  'segmentation.random_object_bbox': [{ arg: 'format', unless: 'box' }, { arg: 'output_class' }],
};

const SAVE_ATTRS = flag(
  'save_attrs',
  "Adds a second output with the input's height and width, after its depth if it has one, as int32.",
);

export function withOptionalOutputs(operator: OperatorSchema): OperatorSchema {
  if (operator.name === 'resize')
    return { ...operator, args: [...operator.args, SAVE_ATTRS], optionalOutputs: [{ arg: SAVE_ATTRS.name }] };
  if (operator.name === 'element_extract') return { ...operator, outputs: 1, outputsFrom: 'element_map' };
  const optionalOutputs = OPTIONAL_OUTPUTS[operator.name];
  return optionalOutputs
    ? { ...operator, optionalOutputs, outputs: operator.outputs - optionalOutputs.length }
    : operator;
}

export function outputCount(operator: OperatorSchema, { inputs = [], args = {} }: SpecNode): number {
  const { outputs, outputsFrom, optionalOutputs = [] } = operator;
  if (outputsFrom !== undefined) return [args[outputsFrom]].flat().length;
  const present = optionalOutputs.filter((output) => {
    if ('input' in output) return output.input < inputs.length;
    return output.unless === undefined ? args[output.arg] : String(args[output.arg]).toLowerCase() !== output.unless;
  });
  return outputs + present.length;
}
