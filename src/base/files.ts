import { randomBytes } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { mkdir, rename, rm, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';

/** The folder that holds package.json, whether this file runs from src/ or dist/. */
export const packageRoot = fileURLToPath(new URL('../..', import.meta.url));

export const { version } = JSON.parse(readFileSync(join(packageRoot, 'package.json'), 'utf8')) as { version: string };

/** Gives a path as `node:fs` must have it. */
type Spelling = (path: string) => string | Buffer;

/** A new path beside `file`, and so on the same file system. */
export async function draftFor(file: string, spell: Spelling = String): Promise<string> {
  await mkdir(spell(dirname(file)), { recursive: true });
  return join(dirname(file), `.headrace-${randomBytes(8).toString('hex')}.tmp`);
}

/** The file appears whole or not at all. It is not flushed, so a power cut may lose it. */
export async function replaceFile(
  file: string,
  content: Parameters<typeof writeFile>[1],
  spell: Spelling = String,
): Promise<void> {
  const draft = spell(await draftFor(file, spell));
  try {
    await writeFile(draft, content, { flag: 'wx' });
    await rename(draft, spell(file));
  } catch (error) {
    await rm(draft, { force: true }).catch(() => undefined);
    throw error;
  }
}
