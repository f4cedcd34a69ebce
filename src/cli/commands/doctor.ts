import { version } from '../../package.js';
import { connect } from '../connect.js';
import type { Context } from '../context.js';
import { type Check, fault, type Finding, ok, warning } from '../doctor/check.js';
import { engineChecks } from '../doctor/engine.js';
import { systemChecks } from '../doctor/system.js';
import { EXIT, faultOf } from '../failure.js';
import { aligned, count } from '../layout.js';
import type { Line, Outcome } from '../terminal.js';

const TONES = { warning: 'yellow', fault: 'red' } as const;

async function server(context: Context): Promise<Finding> {
  try {
    const client = await connect(context);
    const [ready, { pipelines, unloaded = [] }] = [await client.ready(), await client.list()];
    const hardware = ready.gpus.map(({ name }) => name).join(', ') || 'the CPU';
    const detail = `${client.url} is version ${ready.version}, on ${hardware}, with ${count(pipelines.length, 'pipeline')}`;
    if (unloaded[0]) return warning(`${detail}; ${unloaded[0].name} did not load`, unloaded[0].reason);
    return ready.version === version
      ? ok(detail)
      : warning(detail, `This command is version ${version}. Upgrade the older.`);
  } catch (error) {
    // Such a message ends in its remedy.
    const { detail } = faultOf(error);
    const [, cause = detail, remedy = 'Check --url and --token.'] = /^(.*)\. ([A-Z].*)$/s.exec(detail) ?? [];
    return fault(cause, remedy);
  }
}

function linesOf(checks: Check[]): Line[] {
  const rows = aligned(checks.map(({ status, name, detail }) => [status, name, detail]));
  return checks.flatMap((check, at): Line[] => {
    const text = rows[at] ?? '';
    return check.status === 'ok' ? [text] : [{ text, tone: TONES[check.status] }, `  → ${check.remedy}`];
  });
}

export async function doctor(context: Context): Promise<Outcome> {
  const { env } = context.host;
  context.terminal.status('Checking…');
  const checks = [...(await systemChecks(env)), ...(await engineChecks(env))];
  if (context.url !== undefined) checks.push({ name: 'server', ...(await server(context)) });
  const isHealthy = checks.every(({ status }) => status !== 'fault');
  return { document: { checks }, lines: linesOf(checks), exitCode: isHealthy ? EXIT.ok : EXIT.unhealthy };
}
