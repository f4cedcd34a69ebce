import { Problem } from '../../errors/problem.js';
import { quote } from '../../errors/wording.js';

/** The HTTP headers that make a change depend on what is stored. */
export interface Conditions {
  'if-match'?: string;
  'if-none-match'?: string;
}

/** A proxy that compresses marks a tag as weak, and a shell eats its quotes. It names the same spec still. */
const bare = (tag: string) => tag.trim().replace(/^W\/|"/g, '');

const names = (header: string, etag: string | undefined) =>
  etag !== undefined && header.split(',').some((tag) => tag.trim() === '*' || bare(tag) === bare(etag));

/** `etag` is that of the stored spec, if there is one. */
export function unmetCondition(name: string, conditions: Conditions, etag: string | undefined): Problem | undefined {
  const { 'if-match': match, 'if-none-match': noneMatch } = conditions;
  const refuse = (detail: string) => new Problem('precondition_failed', `Pipeline ${quote(name)} ${detail}`);
  if (match !== undefined && !names(match, etag)) {
    return etag === undefined
      ? refuse('does not exist. Leave If-Match out to create it.')
      : refuse(`has changed: its ETag is ${etag}. GET it, and make the change again.`);
  }
  if (noneMatch !== undefined && names(noneMatch, etag)) return refuse('exists. Leave If-None-Match out to change it.');
  return undefined;
}
