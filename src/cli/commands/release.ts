import { formatBytes } from '../../wording.js';
import { connect } from '../connect.js';
import type { Context } from '../context.js';
import type { Outcome } from '../terminal.js';

export async function release(context: Context): Promise<Outcome> {
  const document = await (await connect(context)).release();
  const { released_bytes, pool_bytes, rss_before_bytes, rss_bytes } = document;
  const [all, pools, before, after] = [released_bytes, pool_bytes, rss_before_bytes, rss_bytes].map(formatBytes);
  return { document, lines: [`Released ${all}, with ${pools} from the pools. Resident: ${before}, now ${after}.`] };
}
