import type { OperatorSchema } from '../../addon/types.js';
import { Problem, type ProblemFields } from '../../errors/problem.js';
import { quote } from '../../errors/wording.js';
import { isRandom } from '../../spec/graph.js';
import type { SpecNode } from '../../spec/schema.js';
import type { Draft } from '../formats.js';
import {
  asArgument,
  asInput,
  expressionOf,
  faultOf,
  fixedArguments,
  isBookkeeping,
  type Literal,
  literalOf,
  MOST_OPERANDS,
  specValue,
} from './arguments.js';
import { damaged, decodePipeline, type Op, tooManyOperators, type Value } from './messages.js';
import { functionName, operatorName } from './names.js';

/** The most gaps in one error, which is more than DALI has operators. */
const MOST_LISTED = 200;

/** What a pipeline uses and Headrace lacks, gathered so that one error can list it all. */
class Gaps {
  private readonly found = new Map<string, NonNullable<ProblemFields['errors']>[number]>();

  /** `index` is the operator's position in the pipeline. */
  operator(index: number, name: string): void {
    this.add(index, 'unsupported_operator', `Operator ${quote(name)} is absent.`);
  }

  argument(index: number, operator: string, name: string, fault?: string): void {
    const detail = fault ? `In ${operator}: ${fault}` : `Argument ${quote(name)} of ${operator} is not implemented.`;
    this.add(index, 'unsupported_argument', detail);
  }

  throwIfAny(): void {
    const errors = [...this.found.values()];
    if (errors.length === 0) return;
    const list = errors.map(({ detail }) => detail).join(' ');
    const remedy = 'Take these out of the pipeline; GET /v1/operators lists what there is.';
    throw new Problem('invalid_spec', `The pipeline cannot be imported. ${list} ${remedy}`, { errors });
  }

  private add(index: number, code: string, detail: string): void {
    if (this.found.size < MOST_LISTED && !this.found.has(detail)) this.found.set(detail, { index, code, detail });
  }
}

export interface ImportRules {
  operators: readonly OperatorSchema[];
  maxNodes: number;
}

/** What a tensor's name stands for. A literal becomes a node only once something asks for its reference. */
interface Source {
  reference: () => string;
  literal?: Literal;
  /** It is known to be 0 or 1. */
  isBool?: boolean;
}

/** These operators only move data, which is the planner's job. */
const COPIES = ['Copy', 'MakeContiguous'];
/** A branch reads the whole batch here, and `select` leaves out the samples that do not take it. */
const PASSING = ['_conditional__Split', '_conditional__ValidateLogical'];
const COMPARISON = /^(n?eq|[lg](t|eq))\(/;

/** An operator of our own making, which compares one of DALI's tensors with 0. */
const comparedWithZero = (comparison: 'eq' | 'neq', tensor = ''): Op => ({
  schema: 'ArithmeticGenericOp',
  instance: '',
  inputs: [tensor],
  outputs: [],
  args: new Map<string, Value>([
    ['expression_desc', `${comparison}(&0 $0:int32)`],
    ['integer_constants', [0]],
  ]),
  argumentInputs: new Map(),
});

const LONGEST_ID = 120;

/** DALI's own names for instances begin with two underscores. */
const givenName = ({ instance }: Op) =>
  /^(__|$)/.test(instance) ? undefined : instance.replace(/[:/]/g, '_').slice(0, LONGEST_ID);

class Translation {
  readonly nodes: SpecNode[] = [];
  readonly gaps = new Gaps();
  private readonly sources = new Map<string, Source>();
  private readonly givenNames: Set<string | undefined>;
  private readonly ids = new Set<string>();
  /** The first random node of each logical id. */
  private readonly drawers = new Map<number, SpecNode>();
  /** For each condition, the same as 0 or 1. The merges of one `if` share it, so the engine decides them together. */
  private readonly truths = new Map<Source, Source>();

  constructor(
    ops: Op[],
    private readonly rules: ImportRules,
  ) {
    this.givenNames = new Set(ops.map(givenName));
    for (const [index, op] of ops.entries()) {
      const sourceOf = this.translate(op, index);
      for (const [output, tensor] of op.outputs.entries()) this.sources.set(tensor, sourceOf(output));
    }
  }

  source(tensor = ''): Source {
    const source = this.sources.get(tensor);
    if (!source) throw damaged(`no operator makes ${quote(tensor)} before it is read`);
    return source;
  }

  private translate(op: Op, index: number): (output: number) => Source {
    if (COPIES.includes(op.schema)) return (output) => this.source(op.inputs[output]);
    if (PASSING.includes(op.schema)) return () => this.source(op.inputs[0]);
    if (op.schema === '_conditional__Not_') return this.translate(comparedWithZero('eq', op.inputs[0]), index);
    if (op.schema === '_conditional__Merge') return this.translate(this.asSelect(op, index), index);
    const expression = op.args.get('expression_desc');
    const isBool = typeof expression === 'string' && COMPARISON.test(expression);
    const literal = op.schema === 'Constant' ? literalOf(op) : undefined;
    let id = literal ? undefined : this.addNode(op, index);
    return (output) => ({
      literal,
      isBool,
      reference: () => (id ??= this.addNode(op, index)) + (output ? `:${output}` : ''),
    });
  }

  private asSelect(merge: Op, index: number): Op {
    const [[ifTrue = '', ifFalse = ''], predicate] = [merge.inputs, merge.argumentInputs.get('predicate')];
    const condition = this.source(predicate);
    const truth = condition.isBool
      ? condition
      : (this.truths.get(condition) ?? this.translate(comparedWithZero('neq', predicate), index)(0));
    this.truths.set(condition, truth);
    const selector = `${predicate} != 0`;
    this.sources.set(selector, truth);
    return {
      ...merge,
      schema: 'Select',
      inputs: [selector, ifFalse, ifTrue],
      args: new Map(),
      argumentInputs: new Map(),
    };
  }

  private addNode(op: Op, index: number): string {
    const isArithmetic = op.schema === 'ArithmeticGenericOp';
    const { name, operands } = isArithmetic ? expressionOf(op) : { name: functionName(op.schema), operands: op.inputs };
    const operator = this.rules.operators.find((each) => each.name === operatorName(name));
    if (!operator) {
      this.gaps.operator(index, name);
      return '';
    }
    const inputs = operands.map((operand) => {
      if (typeof operand !== 'string') return this.scalar(operand, operator, index);
      const { literal, reference } = this.source(operand);
      return literal && operands.length <= MOST_OPERANDS ? asInput(literal) : reference();
    });
    const args = isArithmetic ? [] : this.argumentsOf(op, name, operator, index);
    const id = this.idFor(op, operator);
    const node: SpecNode = {
      id,
      op: operator.name,
      ...(inputs.length > 0 && { inputs }),
      ...(args.length > 0 && { args: Object.fromEntries(args) }),
    };
    this.nodes.push(node);
    if (isRandom(operator)) this.shareDraws(node, op);
    return id;
  }

  private shareDraws(node: SpecNode, { logicalId = -1 }: Op): void {
    const first = this.drawers.get(logicalId);
    if (first) node.draws = first.draws = first.id;
    else if (logicalId >= 0) this.drawers.set(logicalId, node);
  }

  private scalar(literal: Literal, { name }: OperatorSchema, index: number): unknown {
    const [value] = literal.values;
    if (!Number.isFinite(value)) this.gaps.argument(index, name, '', `A constant must be finite, not ${value}.`);
    return asInput(literal);
  }

  private argumentsOf(op: Op, daliName: string, operator: OperatorSchema, index: number): [string, unknown][] {
    const fixed = fixedArguments(op, daliName, operator);
    const varying = [...op.argumentInputs.keys()].filter((name) => !isBookkeeping(name));
    return [...new Set([...fixed.keys(), ...varying])].flatMap((name): [string, unknown][] => {
      const argument = operator.args.find((each) => each.name === name);
      if (!argument) this.gaps.argument(index, operator.name, name);
      if (!argument || argument.support === 'ignored') return [];

      const source = fixed.has(name) ? undefined : this.source(op.argumentInputs.get(name));
      const given = fixed.get(name) ?? (source?.literal && asArgument(source.literal, argument));
      const value = given === undefined ? { from: source?.reference() } : specValue(argument, given);
      if (value === undefined) return [];
      const fault = faultOf(operator, argument, value);
      if (fault) this.gaps.argument(index, operator.name, name, argument.support === 'refused' ? undefined : fault);
      return argument.support === 'refused' ? [] : [[name, value]];
    });
  }

  private idFor(op: Op, { name }: OperatorSchema): string {
    const { maxNodes } = this.rules;
    if (this.ids.size >= maxNodes) {
      this.gaps.throwIfAny();
      throw tooManyOperators(maxNodes);
    }
    const given = givenName(op);
    const stem =
      given ?? (name === 'external_source' ? 'DALI_INPUT' : name.replace(/^math\./, '').replaceAll('.', '_'));
    let id = given;
    for (let count = 0; id === undefined || this.ids.has(id) || (id !== given && this.givenNames.has(id)); count++) {
      id = `${stem}_${count}`;
    }
    this.ids.add(id);
    return id;
  }
}

/** The spec for the bytes of DALI's `pipe.serialize()`. Any operator with a schema here is known by its name. */
export function importDali(bytes: Buffer, rules: ImportRules): Draft {
  const { batchSize, numThreads, seed, prefetchDepth, ops, outputs } = decodePipeline(bytes, rules.maxNodes);
  const translation = new Translation(ops, rules);
  const named = outputs.map((tensor, index) => ({
    name: `DALI_OUTPUT_${index}`,
    from: translation.source(tensor).reference(),
  }));
  translation.gaps.throwIfAny();
  return {
    batch_size: batchSize,
    seed,
    num_threads: numThreads !== undefined && numThreads > 0 ? numThreads : undefined,
    prefetch_queue_depth: prefetchDepth,
    nodes: translation.nodes,
    outputs: named,
  };
}
