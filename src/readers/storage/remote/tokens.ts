import { unescape } from 'node:querystring';
import type { RemoteSettings } from '../remote-store.js';
import { isLoopback, urlOf } from './addresses.js';

const isHttp = (text: string) => /^https?:\/\//i.test(text);

/** One spelling, with a slash at its end so that a prefix matches whole names only. */
const comparable = (url: URL) => url.origin + `${unescape(url.pathname)}/`.replace(/\/+/g, '/');

/** None if it is malformed, since it then matches nothing. */
const prefixesOf = (text: string) => (URL.canParse(text) ? [comparable(urlOf(text))] : []);

/** HEADRACE_HTTPS_TOKENS. */
export class Tokens {
  private readonly roots: string[];
  /** The longest prefix is first. */
  private readonly entries: { prefix: string; token: string }[];

  constructor({ dataRoots, httpsTokens }: RemoteSettings) {
    this.roots = dataRoots.filter(isHttp).flatMap(prefixesOf);
    this.entries = httpsTokens.flatMap((entry) => this.parse(entry)).sort((a, b) => b.prefix.length - a.prefix.length);
  }

  /** None outside the data roots, and none where it would cross a network in the clear. */
  for(url: URL): string | undefined {
    if (url.protocol !== 'https:' && !isLoopback(url)) return undefined;
    const name = comparable(url);
    if (!this.roots.some((root) => name.startsWith(root))) return undefined;
    return this.entries.find(({ prefix }) => name.startsWith(prefix))?.token || undefined;
  }

  /** A token may hold "=" itself, so what stands before the first one is a prefix only if it looks like one. */
  private parse(entry: string) {
    const [, before = '', token = ''] = /^(.*?)\s*=\s*(.*)$/s.exec(entry) ?? [];
    const [host = ''] = before.toLowerCase().split('/');
    const namesRootHost = this.roots.some((root) => root.startsWith(`https://${host}/`));
    if (!isHttp(entry) && !namesRootHost) return [{ prefix: '', token: entry }];
    return prefixesOf(namesRootHost ? `https://${before}` : before).map((prefix) => ({ prefix, token }));
  }
}
