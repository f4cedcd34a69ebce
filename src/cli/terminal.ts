import type { WriteStream } from 'node:tty';
import { printable } from '#printable';
import { describe, endsCommand, EXIT, exitCodeOf, exitCodeOfCounts, type Fault, faultOf, reasonOf } from './failure.js';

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

export const count = (number: number, noun: string, plural = `${noun}s`) =>
  `${number.toLocaleString('en-US')} ${number === 1 ? noun : plural}`;

export function duration(seconds: number): string {
  if (seconds < 1) return `${Number((seconds * 1000).toFixed(seconds < 0.1 ? 1 : 0))} ms`;
  if (seconds < 120) return `${seconds.toFixed(1)} s`;
  return seconds < 7200 ? `${Math.round(seconds / 60)} min` : `${Math.round(seconds / 3600)} h`;
}

export const bar = (share: number, width: number) => '█'.repeat(Math.round(share * width)).padEnd(width, '░');

/** Pads each column to its widest cell, as that will be shown. */
export function aligned(rows: (string | number)[][]): string[] {
  const cells = rows.map((row) => row.map((cell) => printable(String(cell))));
  const widths: number[] = [];
  for (const row of cells) row.forEach((cell, at) => (widths[at] = Math.max(widths[at] ?? 0, cell.length)));
  return cells.map((row) =>
    row
      .map((cell, at) => cell.padEnd(widths[at] ?? 0))
      .join('  ')
      .trimEnd(),
  );
}

export function table(header: string[], rows: (string | number)[][]): Line[] {
  const [text = '', ...body] = aligned([header, ...rows]);
  return [{ text, tone: 'bold' }, ...body];
}

const REDRAW_MS = 100;
const LOG_MS = 30_000;

/** A progress bar, or a count while the total is not known. */
export class Progress {
  done = 0;
  private readonly began = performance.now();
  private readonly timer?: NodeJS.Timeout;

  constructor(
    private readonly terminal: Terminal,
    private readonly unit: string,
    public total?: number,
    logsWithoutTerminal = false,
  ) {
    if (terminal.showsStatus) {
      this.timer = setInterval(() => this.draw(), REDRAW_MS).unref();
      this.draw();
    } else if (logsWithoutTerminal) this.timer = setInterval(() => terminal.warn(this.figures()), LOG_MS).unref();
  }

  get seconds(): number {
    return (performance.now() - this.began) / 1000;
  }

  stop(): void {
    clearInterval(this.timer);
  }

  private draw(): void {
    const { done, total } = this;
    this.terminal.status((total ? `${bar(Math.min(1, done / total), 24)} ` : '') + this.figures());
  }

  private figures(): string {
    const { done, total, unit, seconds } = this;
    const amount = total ? `${done}/${total}` : String(done);
    const pace = done > 0 ? `, ${Number((done / seconds).toPrecision(3))} a second` : '';
    const left = total && done > 0 && done < total ? `, ${duration(((total - done) * seconds) / done)} left` : '';
    return `${amount} ${unit}${pace}${left}`;
  }
}

/** The failures of a command that goes on to its next item after one. */
export class FaultList {
  readonly all: Fault[] = [];

  constructor(private readonly terminal: Terminal) {}

  add(fault: Fault): void {
    this.all.push(fault);
    this.terminal.warn(describe(fault));
  }

  /** Gives undefined after a failure. It throws those that would recur for every item. */
  async attempt<T>(work: () => Promise<T>): Promise<T | undefined> {
    try {
      return await work();
    } catch (error) {
      if (endsCommand(faultOf(error))) throw error;
      return void this.add(faultOf(error));
    }
  }

  /** Does the work for each item. What was done is reported however it ends. */
  async each<T>(items: T[], work: (item: T) => Promise<{ name: string; result: string }>): Promise<Outcome> {
    const pipelines = [];
    try {
      for (const item of items) {
        const done = await this.attempt(() => work(item));
        if (done) pipelines.push(done);
      }
    } catch (error) {
      const ended = this.terminal.failed(error);
      return { ...ended, document: { pipelines, failed: this.all, ...ended.document } };
    }
    const exitCode = exitCodeOfCounts(pipelines.length, this.all.length);
    return { document: { pipelines, failed: this.all }, lines: [], exitCode };
  }
}
