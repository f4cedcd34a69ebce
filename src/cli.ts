const SWITCHES = ['--json', '--help', '--version', '--allow-unauthenticated'];

const takesValue = (word = '') => /^--[^=]+$/.test(word) && !SWITCHES.includes(word);

function startsServer(argv: string[]): boolean {
  const command = argv.find((word, at) => !word.startsWith('-') && !takesValue(argv[at - 1]));
  return command === 'serve' && !argv.some((word) => ['-h', '--help', '-V', '--version'].includes(word));
}

/**
 * Sets the exit code, and resolves when the command has ended or the server listens.
 * @param buildEngine Called before the native engine is needed.
 */
export async function main(argv: string[], buildEngine = async () => {}): Promise<void> {
  if (startsServer(argv)) {
    // Apart from the other commands, so that a server carries none of their libraries.
    const { serve } = await import('./cli/commands/serve.js');
    return serve(argv, buildEngine);
  }
  const { runCommand } = await import('./cli/program.js');
  process.exitCode = await runCommand(argv, process, buildEngine);
}
