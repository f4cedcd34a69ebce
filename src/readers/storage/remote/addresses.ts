import { BlockList, isIP } from 'node:net';
import { unescape } from 'node:querystring';
import { z } from 'zod';
import { fileError } from '../../errors.js';
import type { FolderEntry } from '../remote-store.js';

/** A malformed prefix holds no address. */
export function inSubnets(...prefixes: [string, number][]): (url: URL) => boolean {
  const familyOf = (address: string) => (isIP(address) === 6 ? 'ipv6' : 'ipv4');
  const list = new BlockList();
  for (const [address, bits] of prefixes) {
    if (isIP(address) !== 0 && bits <= (isIP(address) === 6 ? 128 : 32))
      list.addSubnet(address, bits, familyOf(address));
  }
  return ({ hostname }) => {
    const address = hostname.replace(/^\[|\]$/g, '');
    return isIP(address) !== 0 && list.check(address, familyOf(address));
  };
}

// A connection to the unspecified address reaches this machine too.
const hasLoopbackAddress = inSubnets(['127.0.0.0', 8], ['0.0.0.0', 32], ['::', 127]);
const isLinkLocal = inSubnets(['169.254.0.0', 16], ['fe80::', 10]);

export const isLoopback = (url: URL) => /^localhost\.?$/.test(url.hostname) || hasLoopbackAddress(url);

/** Why a request that began at `first` must not go on from `from` to `to`, if it must not. */
export function redirectFault(first: URL, from: URL, to: URL): string | undefined {
  if (to.protocol !== 'https:' && to.protocol !== 'http:') return 'to something other than HTTP';
  if (from.protocol === 'https:' && to.protocol === 'http:') return 'from https to http';
  if ((isLoopback(to) || /\.localhost\.?$/.test(to.hostname)) && !isLoopback(first)) return 'to a loopback address';
  if (isLinkLocal(to) && to.hostname !== first.hostname) return 'to a link-local address';
  return undefined;
}

/** All after the host is path, "?" and "#" included. Valid escapes stay, since people paste URLs that have them. */
export function urlOf(path: string): URL {
  const [, origin = '', rest = ''] = /^(.*?:\/\/[^/]*)(.*)$/s.exec(path) ?? [];
  try {
    return new URL(origin + rest.replace(/%(?![\da-f]{2})|[^%/]+/gi, encodeURIComponent));
  } catch {
    throw fileError('file_not_found', path, 'is not a possible URL');
  }
}

/** A name as `urlOf` must be given it, where a part of it looks like an escape. */
const protectName = (name: string) => name.replace(/%(?=[\da-f]{2})/gi, '%25');

/** Old repositories have a name with no owner before it. */
const RESOLVE_PATH = /^\/(?:(datasets|spaces)\/)?((?:[^/]+\/)??[^/]+)\/resolve\/([^/]+)(\/.*)?$/;

/** Where the Hugging Face Hub lists a folder, if the URL has the Hub's shape. */
export function treeUrlOf(folder: URL): URL | undefined {
  const [, kind = 'models', repository, revision, path = ''] = RESOLVE_PATH.exec(folder.pathname) ?? [];
  return repository === undefined ? undefined : new URL(`/api/${kind}/${repository}/tree/${revision}${path}`, folder);
}

/** The Hub serves a repository's listings and small files under /api, which no data root names. */
export const isHubApiFor = (file: URL, url: URL) =>
  url.origin === file.origin && url.pathname.startsWith('/api/') && RESOLVE_PATH.test(file.pathname);

/** The URL up to the end of its Hub repository, or else its origin. */
export const repositoryOf = (path: string) => /^.*?(?=\/resolve\/)|^[^/]*\/\/[^/]*/s.exec(path)?.[0] ?? path;

/** Whether `url` is the same file of the same revision, as the Hub names it once its repository has been renamed. */
export function isRenamed(file: URL, url: URL): boolean {
  const [was, is] = [file, url].map(({ origin, pathname }) => {
    const [, kind, repository, revision = '', path = ''] = RESOLVE_PATH.exec(pathname) ?? [];
    return repository === undefined ? undefined : JSON.stringify([origin, kind, unescape(revision + path)]);
  });
  return was !== undefined && was === is;
}

const treePage = z.array(z.object({ type: z.string(), path: z.string() }));

/** The names are relative to `folder`. Undefined if the text is no page of a tree. */
export function parseTreePage(text: string, folder: URL): FolderEntry[] | undefined {
  const depth = unescape(RESOLVE_PATH.exec(folder.pathname)?.[4] ?? '').split('/').length - 1;
  try {
    return treePage.parse(JSON.parse(text)).map(({ type, path }) => ({
      name: protectName(path.split('/').slice(depth).join('/')),
      isFolder: type === 'directory',
    }));
  } catch {
    return undefined;
  }
}

export const nextLinkOf = (link: string) => /<([^>]*)>[^<]*;\s*rel="?next\b/i.exec(link)?.[1];
