import { createReadStream } from 'node:fs';
import { appendFile, mkdir } from 'node:fs/promises';
import { join, relative } from 'node:path';
import { createInterface } from 'node:readline';
import { Failure, newerFormat, unreadable } from '../failure.js';
import { digestOf } from './files.js';
import { writingTo } from './formats/packer.js';

export const ORIGINS_FILE = '.headrace-origins';
const FORMAT = 1;

/** The hashes of a recipe and of the input's stamp. Both are missing while the file is being replaced. */
type Line = [format: number, file: string, recipe?: string, input?: string];

function parsed(text: string): Line | undefined {
  try {
    const line: unknown = JSON.parse(text);
    return Array.isArray(line) && typeof line[0] === 'number' ? (line as Line) : undefined;
  } catch {
    // A run was killed as it wrote this one.
    return undefined;
  }
}

/** What made each result in a folder: a log of JSON lines, of which a later one wins. */
export class Origins {
  private readonly lines = new Map<string, Line>();
  private readonly path: string;

  constructor(
    private readonly folder: string,
    private readonly recipe: string,
  ) {
    this.path = join(folder, ORIGINS_FILE);
  }

  async load(): Promise<void> {
    try {
      for await (const text of createInterface(createReadStream(this.path))) {
        const line = parsed(text);
        if (line && line[0] > FORMAT) throw newerFormat(this.path, line[0], FORMAT);
        if (line) this.lines.set(line[1], line);
      }
    } catch (error) {
      if (error instanceof Failure) throw error;
      if (!['ENOENT', 'ENOTDIR'].includes((error as NodeJS.ErrnoException).code ?? ''))
        throw unreadable(this.path, error);
    }
  }

  /** Whether this run would make that file as it is, or else a killed one left it in doubt. It throws for any other. */
  vouchesFor(file: string, stamp = ''): boolean {
    const line = this.lines.get(relative(this.folder, file));
    const refuse = (cause: string, remedy: string) =>
      new Failure('other_results', `${cause} ${remedy} Or give --overwrite, to make all results again.`, { file });
    if (!line) throw refuse(`It exists, but ${ORIGINS_FILE} does not say what made it.`, 'Name another output.');
    const [, , recipe, input] = line;
    if (recipe === undefined) return false;
    if (recipe !== this.recipe) throw refuse('Another spec, seed or parameter made it.', 'Name another output.');
    if (input !== digestOf(stamp)) throw refuse('Its input has changed since it was made.', 'Delete it.');
    return true;
  }

  /** Before the files are written, so that a kill leaves no old file under a new record, nor a new one under the old. */
  begin(files: string[]): Promise<void> {
    return this.append(files.map((file) => [FORMAT, relative(this.folder, file)]));
  }

  record(made: { file: string; stamp?: string }[]): Promise<void> {
    return this.append(
      made.map(({ file, stamp = '' }) => [FORMAT, relative(this.folder, file), this.recipe, digestOf(stamp)]),
    );
  }

  private async append(lines: Line[]): Promise<void> {
    if (lines.length === 0) return;
    await writingTo(this.folder, async () => {
      await mkdir(this.folder, { recursive: true });
      // Each begins with a line break, which ends whatever a killed run left.
      await appendFile(this.path, lines.map((line) => `\n${JSON.stringify(line)}`).join(''));
    });
  }
}
