import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Duplex } from 'node:stream';
import { asSharingModule } from './sharing-module.js';

/** Each reads the path of a block from descriptor 3, runs it in the scope of those before, and answers with a line. */
const BASH = 'set -euo pipefail; while read -r -u 3 block; do source "$block" 3>&-; echo >&3; done';
const PYTHON = `
def serve(scope):
    import os, pathlib
    for line in open(3):
        exec(compile(pathlib.Path(line.strip()).read_text(), line.strip(), "exec"), scope)
        os.write(3, b"\\n")
serve(globals())`;
const NODE = `
const channel = new (require('node:net').Socket)({ fd: 3 });
channel.on('data', (path) => import(String(path).trim()).then(() => channel.write('\\n')));`;

const shell = { command: ['bash', '-c', BASH], extension: 'sh', prepare: String };
const node = { command: [process.execPath, '-e', NODE], extension: 'mjs', prepare: asSharingModule };
const python = { command: ['python', '-c', PYTHON], extension: 'py', prepare: String };

interface Language {
  command: string[];
  extension: string;
  prepare: (code: string) => string;
}

export const LANGUAGES: Partial<Record<string, Language>> = { sh: shell, python, js: node, ts: node };

/** A process that runs one page's blocks of one language, as the cells of a notebook. The first failure ends it. */
export class Interpreter {
  readonly #child;
  readonly #exited: Promise<unknown>;
  #output = '';
  #blocks = 0;

  constructor(
    private readonly language: Language,
    private readonly cwd: string,
    env: NodeJS.ProcessEnv,
  ) {
    const [program = '', ...args] = language.command;
    this.#child = spawn(program, args, { cwd, env, detached: true, stdio: ['ignore', 'pipe', 'pipe', 'pipe'] });
    this.#exited = once(this.#child, 'exit');
    for (const stream of [this.#child.stdout, this.#child.stderr]) {
      stream?.on('data', (chunk) => (this.#output += String(chunk)));
    }
    this.#channel.on('error', () => this.#channel.destroy());
  }

  get #channel(): Duplex {
    return this.#child.stdio[3] as Duplex;
  }

  /** Rejects with what the block printed, if it fails or takes too long. */
  async run(code: string, seconds: number): Promise<void> {
    const path = join(this.cwd, `.block-${++this.#blocks}.${this.language.extension}`);
    writeFileSync(path, `${this.language.prepare(code)}\n`);
    this.#output = '';
    this.#channel.write(`${path}\n`);
    const answer = once(this.#channel, 'data', { signal: AbortSignal.timeout(seconds * 1000) }).then(
      () => undefined,
      () => 'did not finish',
    );
    const failure = await Promise.race([answer, this.#exited.then(() => 'failed')]);
    if (failure === undefined) return;
    await this.stop();
    throw new Error(`The block ${failure}:\n${code}\n\nIt printed:\n${this.#output.slice(-3000)}`);
  }

  /** Also ends what the blocks left running. */
  async stop(): Promise<void> {
    const { pid, stdout, stderr } = this.#child;
    try {
      if (pid !== undefined) process.kill(-pid, 'SIGKILL');
    } catch {
      // Nothing was left.
    }
    for (const stream of [stdout, stderr]) if (stream && !stream.closed) await once(stream, 'close');
  }
}
