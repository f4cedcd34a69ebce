import { catalogue, Problem } from '../errors.js';
import { FrameError } from '../frames/tensor.js';
import type { EngineError } from './addon-types.js';
import { Place } from './spec/place.js';
import type { Spec } from './spec/schema.js';

function isEngineError(error: unknown): error is EngineError {
  return error instanceof Error && 'code' in error && Object.hasOwn(catalogue, String(error.code));
}

/** Whatever was thrown, as the client should see it. */
export function toProblem(error: unknown): Problem {
  if (error instanceof Problem) return error;
  if (error instanceof FrameError) return new Problem(error.code, error.message);
  if (isEngineError(error)) {
    const { code, message, node, argument, failures } = error;
    return new Problem(code, message, { node, argument, errors: failures }, { cause: error });
  }
  return new Problem('internal', 'The server failed. Its log has the cause.', {}, { cause: error });
}

/** The engine names a node and an argument; this finds them in the spec as the user ordered it. */
export function locateInSpec(error: unknown, spec: Spec): Problem {
  if (!isEngineError(error) || (error.code !== 'invalid_spec' && error.code !== 'no_gpu')) return toProblem(error);
  const { code, message, node, argument } = error;
  const index = spec.nodes.findIndex(({ id }) => id === node);
  let place = index < 0 ? new Place() : Place.ofNode(index, node);
  if (code === 'no_gpu') place = place.at('device');
  else if (argument && index >= 0) place = place.at('args', argument);
  return place.fault(message, undefined, code);
}
