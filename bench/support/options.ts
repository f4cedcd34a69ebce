import type { Device } from './spec.js';

export function positiveNumber(flag: string, text: string): number {
  const value = Number(text);
  if (!(value > 0 && Number.isFinite(value))) throw new Error(`--${flag} takes a positive number, not ${text}`);
  return value;
}

export function count(flag: string, text: string): number {
  return Math.ceil(positiveNumber(flag, text));
}

export function deviceChoice(text: string | undefined): Device | undefined {
  if (text === undefined || text === 'cpu' || text === 'gpu') return text;
  throw new Error(`--device takes cpu or gpu, not ${text}`);
}

/** The names in a comma-separated list, or all that are known. */
export function selection<Name extends string>(flag: string, text: string | undefined, known: readonly Name[]): Name[] {
  return (text?.split(',') ?? known).map((word) => {
    const name = known.find((each) => each === word);
    if (!name) throw new Error(`--${flag} takes ${known.join(', ')}, not ${word}`);
    return name;
  });
}

/** Exits with 0 if `main` says that all held, with 1 if not, and with 2 if it could not finish. */
export async function runTool(main: (argv: string[]) => Promise<boolean>): Promise<void> {
  try {
    process.exitCode = (await main(process.argv.slice(2))) ? 0 : 1;
  } catch (error) {
    console.error(error instanceof Error ? error.message : error);
    process.exit(2);
  }
}
