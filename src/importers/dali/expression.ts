import { dtypeNames } from '../../frames/tensor.js';
import { quote } from '../../wording.js';
import { numbersIn, type Literal } from './constants.js';
import { damaged, type Op } from './messages.js';
import { mathName } from './names.js';

export const MOST_OPERANDS = 3;

/**
 * Reads an `ArithmeticGenericOp`, such as `mul(&0 $0:float32)`: `&` numbers a tensor and `$` a constant, among the
 * integers or the reals. Python makes one for each operation, so they do not nest.
 */
export function expressionOf({ args, inputs }: Op): { name: string; operands: (string | Literal)[] } {
  const expression = args.get('expression_desc');
  const fault = () => damaged(`it has the expression ${quote(expression)}`);
  const [, name, list] = (typeof expression === 'string' && /^(\w+)\((.*)\)$/.exec(expression)) || [];
  const words = list?.split(' ') ?? [];
  if (name === undefined || words.length > MOST_OPERANDS) throw fault();

  const operands = words.map((word) => {
    const [, tensor, constant, type] = /^(?:&(\d+)|\$(\d+):(\w+))$/.exec(word) ?? [];
    const dtype = dtypeNames.find((each) => each === type);
    const constants = numbersIn(args.get(type?.startsWith('float') ? 'real_constants' : 'integer_constants'));
    const value = constants[Number(constant)];
    const operand = dtype && value !== undefined ? { dtype, shape: [], values: [value] } : inputs[Number(tensor)];
    if (operand === undefined) throw fault();
    return operand;
  });
  return { name: mathName(name), operands };
}
