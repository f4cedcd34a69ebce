import type { z } from 'zod';
import { quote } from './errors/wording.js';
import { definitions, type Env } from './settings/definitions.js';
import { isLoopback } from './settings/values.js';

export class SettingsError extends Error {
  readonly code = 'invalid_setting';
}

type Key = keyof typeof definitions;
export type Settings = { [K in Key]: z.output<(typeof definitions)[K]['schema']> };

function namesOf(key: string): { flag: string; variable: string } {
  const flag = key.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`);
  return { flag, variable: `HEADRACE_${flag.replaceAll('-', '_').toUpperCase()}` };
}

export const settingList = (Object.keys(definitions) as Key[]).map((key) => ({
  key,
  ...namesOf(key),
  ...definitions[key],
}));

/** A file counts even while it is empty, so that emptying it never opens the server. */
export const hasTokens = (settings: Settings): boolean =>
  (['api', 'admin', 'run', 'metrics'] as const).some(
    (role) => settings[`${role}Tokens`].length > 0 || settings[`${role}TokensFile`] !== undefined,
  );

/** A flag wins over its variable, and an empty value means the default. */
export function loadSettings(env: Env, flags: Env = {}): Settings {
  const given = ({ flag, variable }: ReturnType<typeof namesOf>) => ({
    source: flags[flag] === undefined ? variable : `--${flag}`,
    text: (flags[flag] ?? env[variable] ?? '').trim(),
  });

  const entries = settingList.map((definition) => {
    const { source, text } = given(definition);
    const shown = definition.key.endsWith('Tokens') ? '' : `, not ${quote(text.replace(/(?<=:\/\/)[^,]*@/g, '…@'))}`;
    if (text === '' && definition.computed) return [definition.key, definition.computed(env)];
    const result = definition.schema.safeParse(text === '' ? definition.fallback : text);
    if (result.success) return [definition.key, result.data];
    throw new SettingsError(`${source} must be ${result.error.issues[0]?.message ?? 'valid'}${shown}.`);
  });
  const settings = Object.fromEntries(entries) as Settings;
  if (given(namesOf('sharedMemory')).text === '') settings.sharedMemory = isLoopback(settings.host);

  if ((settings.tlsCert === undefined) !== (settings.tlsKey === undefined)) {
    throw new SettingsError('HEADRACE_TLS_CERT and HEADRACE_TLS_KEY must be set together.');
  }
  if (!isLoopback(settings.host) && !hasTokens(settings) && !settings.allowUnauthenticated) {
    throw new SettingsError(
      `${quote(settings.host)} is not a loopback address, and anyone who reaches the server can use it. ` +
        'Set HEADRACE_API_TOKENS, or HEADRACE_ALLOW_UNAUTHENTICATED=true on a network that you trust.',
    );
  }
  return settings;
}
