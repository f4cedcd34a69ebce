import type { WriteStream } from 'node:tty';
import { printable } from '#printable';
import { describe, EXIT, exitCodeOf, faultOf, reasonOf } from './failure.js';

type Output = NodeJS.WritableStream & Partial<Pick<WriteStream, 'isTTY' | 'columns'>>;

/** What a command uses of `process`. */
export interface Host {
  stdin: AsyncIterable<Buffer>;
  stdout: Output;
  stderr: Output;
  env: NodeJS.ProcessEnv;
}

const TONES = { bold: 1, red: 31, green: 32, yellow: 33 };
const CLEAR_LINE = '\r\x1b[K';

export type Line = string | { text: string; tone: keyof typeof TONES };

/** How a command ended: `document` is for `--json`, and `lines` for people. */
export interface Outcome {
  document: object;
  lines: Line[];
  exitCode?: number;
}

/** All that a command shows goes through here, a line at a time, so that no name or message can act on the terminal. */
export class Terminal {
  private hasStatus = false;
  private lastWrite: Promise<unknown> = Promise.resolve();
  private lost?: NodeJS.ErrnoException;

  constructor(
    private readonly host: Host,
    readonly isJson: boolean,
  ) {
    // A reader that leaves, as `head` does, must not end the work.
    for (const stream of [host.stdout, host.stderr]) stream.on('error', () => undefined);
  }

  get showsStatus(): boolean {
    return this.isTerminal(this.host.stderr);
  }

  /** On stdout, unless that is kept for JSON. */
  print(...lines: Line[]): void {
    if (!this.isJson) this.write(this.host.stdout, lines);
  }

  /** On stderr. */
  warn(text: string): void {
    this.write(this.host.stderr, [`headrace: ${text}`]);
  }

  /** A line on a terminal's stderr, which whatever comes next replaces. */
  status(text: string): void {
    if (!this.showsStatus) return;
    const { stderr } = this.host;
    stderr.write(CLEAR_LINE + printable(text).slice(0, (stderr.columns || 80) - 1));
    this.hasStatus = true;
  }

  /** Gives the exit code. */
  async finish({ document, lines, exitCode = EXIT.ok }: Outcome): Promise<number> {
    this.write(this.host.stdout, this.isJson ? JSON.stringify(document, null, 2).split('\n') : lines);
    await this.lastWrite;
    if (!this.lost || this.lost.code === 'EPIPE') return exitCode;
    this.warn(`The output could not be written: ${reasonOf(this.lost)}.`);
    return exitCode || EXIT.failed;
  }

  /** The outcome of a command that an error has ended. */
  failed(error: unknown, exitCode?: number): Outcome {
    const fault = faultOf(error);
    this.warn(describe(fault));
    return { document: { error: fault }, lines: [], exitCode: exitCode ?? exitCodeOf(fault) };
  }

  private isTerminal(stream: Output): boolean {
    return stream.isTTY === true && this.host.env.TERM !== 'dumb';
  }

  private write(stream: Output, lines: Line[]): void {
    if (this.hasStatus) this.host.stderr.write(CLEAR_LINE);
    this.hasStatus = false;
    if (lines.length === 0) return;
    const hasColour = this.isTerminal(stream) && !this.host.env.NO_COLOR;
    const shown = lines.map((line) => {
      if (typeof line === 'string') return printable(line);
      return hasColour ? `\x1b[${TONES[line.tone]}m${printable(line.text)}\x1b[0m` : printable(line.text);
    });
    this.lastWrite = new Promise((resolve) =>
      stream.write(`${shown.join('\n')}\n`, (error) => {
        if (error && stream === this.host.stdout) this.lost ??= error;
        resolve(undefined);
      }),
    );
  }
}
