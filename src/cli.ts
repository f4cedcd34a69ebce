import { parseArgs, type ParseArgsConfig } from 'node:util';
import { messageOf } from './errors.js';
import { version } from './package.js';
import { loadSettings, settingList, SettingsError } from './settings.js';
import { quote, suggest } from './wording.js';

const SWITCHES = ['help', 'version', 'allow-unauthenticated'];

function help(): string {
  const lines = settingList.map(({ flag, doc, fallback }) => `  --${flag.padEnd(24)}${doc} (${fallback})`);
  return [
    'Usage: headrace serve [flags]',
    '       headrace --help | --version',
    '',
    'Each flag is also a variable: --state-dir is HEADRACE_STATE_DIR. Sizes are written as 512Mi or 2Gi.',
    '',
    ...lines,
  ].join('\n');
}

function parse(argv: string[]): { words: string[]; flags: Record<string, string> } {
  const known = [...SWITCHES, ...settingList.map(({ flag }) => flag)];
  const options: ParseArgsConfig['options'] = {
    ...Object.fromEntries(known.map((flag) => [flag, { type: SWITCHES.includes(flag) ? 'boolean' : 'string' }])),
    help: { type: 'boolean', short: 'h' },
  };
  // Not strict, so that an unknown flag gets a suggestion rather than Node's advice on positionals.
  const { tokens, positionals } = parseArgs({ args: argv, options, strict: false, tokens: true });
  const flags: Record<string, string> = {};
  for (const token of tokens) {
    if (token.kind !== 'option') continue;
    if (!known.includes(token.name)) {
      const { suggestion } = suggest(token.name, known);
      const hint = suggestion === undefined ? 'See headrace --help.' : `Did you mean --${suggestion}?`;
      throw new SettingsError(`There is no flag ${token.rawName}. ${hint}`);
    }
    if (!SWITCHES.includes(token.name) && (token.value === undefined || token.value.startsWith('--'))) {
      throw new SettingsError(`${token.rawName} needs a value.`);
    }
    flags[token.name] = token.value ?? 'true';
  }
  return { words: positionals, flags };
}

/** Resolves once the command has started. The exit code is 2 for a wrong command line or setting, 1 for other faults. */
export async function main(argv: string[]): Promise<void> {
  try {
    const { words, flags } = parse(argv);
    const command = words.join(' ');
    if ('version' in flags) console.log(version);
    else if ('help' in flags || command === 'help' || argv.length === 0) console.log(help());
    else if (command === 'serve') {
      const settings = loadSettings(process.env, flags);
      const { serve } = await import('./server.js');
      await serve(settings);
    } else throw new SettingsError(`There is no command ${quote(command)}. Run headrace serve, or headrace --help.`);
  } catch (error) {
    console.error(`headrace: ${messageOf(error)}`);
    process.exitCode = error instanceof SettingsError ? 2 : 1;
  }
}
