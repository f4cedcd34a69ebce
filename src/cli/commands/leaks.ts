import { formatBytes } from '../../wording.js';
import { connect } from '../connect.js';
import type { Context } from '../context.js';
import { EXIT } from '../failure.js';
import { count, duration, table } from '../layout.js';
import { verdictLines } from '../memory-text.js';
import type { Outcome } from '../terminal.js';

export async function leaks(context: Context): Promise<Outcome> {
  const document = await (await connect(context)).leaks();
  const rows = document.trends.map((trend) => [
    trend.name,
    trend.verdict.replace('_', ' '),
    formatBytes(trend.bytes),
    trend.bytes_per_iteration === null ? '-' : formatBytes(trend.bytes_per_iteration),
    `${count(trend.observed_iterations, 'call')} in ${duration(trend.observed_seconds)}`,
  ]);
  return {
    document,
    lines: [...verdictLines(document), '', ...table(['TREND', 'VERDICT', 'NOW', 'A CALL', 'OVER'], rows)],
    exitCode: document.verdict === 'leaking' ? EXIT.unhealthy : EXIT.ok,
  };
}
