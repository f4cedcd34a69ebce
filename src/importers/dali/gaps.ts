import { Problem, type ProblemFields } from '../../errors.js';
import { quote } from '../../wording.js';

/** More than DALI has operators. */
const MOST_LISTED = 200;

/** What a pipeline uses and Headrace lacks, gathered so that one error can list it all. */
export class Gaps {
  private readonly found = new Map<string, NonNullable<ProblemFields['errors']>[number]>();

  /** `index` is the operator's position in the pipeline. */
  operator(index: number, name: string): void {
    const cause = name.startsWith('_conditional.') ? ', which enable_conditionals adds,' : '';
    this.add(index, 'unsupported_operator', `Operator ${quote(name)}${cause} is absent.`);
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
