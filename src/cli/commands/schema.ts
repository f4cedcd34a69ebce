import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { packageRoot } from '../../package.js';
import { connect } from '../connect.js';
import type { Context } from '../context.js';
import type { Outcome } from '../terminal.js';

/** The named server's, which may be of another version, or else this package's. */
export async function schema(context: Context): Promise<Outcome> {
  const text =
    context.url === undefined
      ? await readFile(join(packageRoot, 'openapi', 'spec.schema.json'), 'utf8')
      : await (await (await connect(context)).request('GET', '/spec.schema.json')).text();
  const document = JSON.parse(text) as object;
  return { document, lines: JSON.stringify(document, null, 2).split('\n') };
}
