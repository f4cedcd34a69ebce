import { readFileSync } from 'node:fs';

export type Instruction = [word: string, rest: string];

const instructions = readFileSync('Dockerfile', 'utf8')
  .replaceAll('\\\n', ' ')
  .split('\n')
  .flatMap((line): Instruction[] => {
    const [, word, rest = ''] = /^([A-Z]+) (.*)$/.exec(line) ?? [];
    return word ? [[word, rest]] : [];
  });

/** The instructions that make a stage, with those of the stages that it starts from. */
export function stage(name: string): Instruction[] {
  const start = instructions.findIndex(([word, rest]) => word === 'FROM' && rest.endsWith(` AS ${name}`));
  if (start < 0) return [];
  const end = instructions.findIndex(([word], index) => word === 'FROM' && index > start);
  const [base = ''] = instructions[start]?.[1].split(' ') ?? [];
  return [...stage(base), ...instructions.slice(start + 1, end < 0 ? undefined : end)];
}

/** The variables that ENV or ARG gives. */
export function variables(kind: 'ENV' | 'ARG', from = instructions): Record<string, string> {
  const pairs = from.flatMap(([word, rest]) => (word === kind ? [...rest.matchAll(/(\w+)=(?:"([^"]*)"|(\S*))/g)] : []));
  return Object.fromEntries(pairs.map(([, name = '', quoted, bare = '']) => [name, quoted ?? bare]));
}

export const lastOf = (word: string, from: Instruction[]) => from.findLast(([each]) => each === word)?.[1] ?? '';
