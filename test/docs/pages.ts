import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { slug } from 'github-slugger';
import { marked, type MarkedToken, type Tokens } from 'marked';
import { packageRoot } from '../../src/base/files.js';

/** A comment on the line before a block, such as `<!-- not run: needs a GPU -->`. docs/testing.md explains each. */
const MARKER = /^<!-- (not run|deep|file): (.+) -->$/gm;

export interface Block {
  /** The page and line, as `docs/api.md:12`. */
  place: string;
  language: string;
  code: string;
  markers: Partial<Record<'not run' | 'deep' | 'file', string>>;
}

export interface Page {
  path: string;
  text: string;
  blocks: Block[];
  links: string[];
  anchors: Set<string>;
}

/** A `diff` block is Python before and after a change, and stands for the latter. */
function contentOf({ lang = '', text }: Tokens.Code): Pick<Block, 'language' | 'code'> {
  if (lang === 'diff') return { language: 'python', code: text.replaceAll(/^-.*\n?|^[+ ]/gm, '') };
  return { language: lang, code: text };
}

function readPage(path: string): Page {
  const text = readFileSync(join(packageRoot, path), 'utf8');
  const page: Page = { path, text, blocks: [], links: [], anchors: new Set() };
  const fences = text.split('\n').flatMap((line, index) => (/^\s*```/.test(line) ? [index + 1] : []));
  let markers: Block['markers'] = {};
  void marked.walkTokens(marked.lexer(text), (found) => {
    const token = found as MarkedToken;
    if (token.type === 'link' || token.type === 'image') page.links.push(token.href);
    if (token.type === 'heading') page.anchors.add(slug(token.text));
    if (token.type === 'code') {
      const place = `${path}:${fences[2 * page.blocks.length]}`;
      page.blocks.push({ place, markers, ...contentOf(token) });
    }
    if (token.type === 'html') {
      for (const [, name = '', value] of token.text.matchAll(MARKER)) Object.assign(markers, { [name]: value });
      for (const [, link = ''] of token.text.matchAll(/\b(?:src|srcset|href)="([^"]+)"/g)) page.links.push(link);
    } else if (token.type !== 'space') markers = {};
  });
  return page;
}

const files = readdirSync(join(packageRoot, 'docs'), { recursive: true, encoding: 'utf8' });

export const pages = ['README.md', ...files.map((name) => `docs/${name}`)]
  .filter((path) => path.endsWith('.md'))
  .map(readPage);
