import type { Spec } from '../api.js';
import type { DType } from '../tensors.js';

export interface NodeOptions {
  /** The node's id, which for `external_source` names the input. By default it is made from the operator's name. */
  name?: string;
  /** Overrides the planner's choice. */
  device?: 'auto' | 'cpu' | 'gpu' | 'mixed' | `gpu:${number}`;
}

/** One use of an operator. */
export interface Operation extends NodeOptions {
  op: string;
  inputs: unknown[];
  args: Record<string, unknown>;
  /** The same object in the operations that one call makes from lists of inputs, which share their random draws. */
  draws?: object;
}

/** An output of an operator, which stands for a value in each sample. */
export class DataNode {
  readonly #operation: Operation;
  readonly #output: number;

  constructor(operation: Operation, output: number) {
    this.#operation = operation;
    this.#output = output;
  }

  static sourceOf(node: DataNode): [operation: Operation, output: number] {
    return [node.#operation, node.#output];
  }
}

/** No operator: the spec declares it, and its uses name it. */
export const PARAMETER = 'parameter';

/** A value that each call may set. It stands for an argument that can vary by sample, or for an operator's input. */
export const parameter = (name: string, declaration: NonNullable<Spec['parameters']>[string]): DataNode =>
  new DataNode({ op: PARAMETER, name, inputs: [], args: structuredClone(declaration) }, 0);

type Values = number | boolean | readonly Values[];

/** A node or a constant. Without a dtype, whole numbers are int32 and others float32. */
export type Operand = DataNode | Values | { value: Values; dtype?: DType };

/** A lone value stands for a list of one. */
export type List<T> = T | readonly T[];

/** The arguments may be left out if none is required. */
export type InputsThen<Inputs extends unknown[], Args> = [...Inputs, Args] | (object extends Args ? Inputs : never);

/** Inputs of which one of the first two is a list of nodes. */
export type ListsThen<Args> = InputsThen<
  [readonly DataNode[], ...Listable[]] | [Operand, readonly DataNode[], ...Listable[]],
  Args
>;
type Listable = Operand | readonly DataNode[];

export type NodeForEach<Items> = Items extends string | number
  ? DataNode
  : Items extends readonly { name: infer Name extends string }[]
    ? Record<Name, DataNode>
    : { -readonly [Key in keyof Items]: DataNode };
