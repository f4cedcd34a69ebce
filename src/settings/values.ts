import { BlockList, isIP } from 'node:net';
import { resolve } from 'node:path';
import { z } from 'zod';
import * as parts from '../base/schema-parts.js';

export function isLoopback(host: string): boolean {
  const loopback = new BlockList();
  loopback.addSubnet('127.0.0.0', 8);
  loopback.addAddress('::1', 'ipv6');
  return host === 'localhost' || (isIP(host) !== 0 && loopback.check(host, isIP(host) === 6 ? 'ipv6' : 'ipv4'));
}

// The kinds of value that settings take, as text. Each message completes the sentence "<setting> must be …".

function toBytes(text: string): number {
  const [, digits, prefix = '', binary] = /^(\d+(?:\.\d+)?)\s*(?:([kmgt])(i)?)?b?$/i.exec(text) ?? [];
  const power = prefix === '' ? 0 : 'kmgt'.indexOf(prefix.toLowerCase()) + 1;
  return Math.floor(Number(digits) * (binary ? 1024 : 1000) ** power);
}

const toWhole = (text: string) => (/^\d+$/.test(text) ? Number(text) : NaN);
export const size = () =>
  z.string().transform(toBytes).pipe(z.int('a size such as 512Mi or 2Gi').min(1, 'a size above 0'));
export const whole = (min: number, max = 2 ** 31 - 1) => z.string().transform(toWhole).pipe(parts.whole(min, max));
export const oneOf = <const T extends string[]>(...words: T) =>
  z
    .string()
    .toLowerCase()
    .pipe(parts.oneOf(...words));

const itemsIn = (text: string) => text.split(',').flatMap((item) => item.trim() || []);
export const items = () => z.string().transform(itemsIn);
export const dataRoot = z
  .string()
  .regex(
    /^((s3|https?|rtsps?):\/\/[^/@?#]+(\/[^?#]*)?|(?![a-z][a-z\d+.-]*:\/\/).*)$/is,
    'folders, or s3://, https:// and rtsp:// prefixes without a password',
  )
  .transform((root) => (root.includes('://') ? root : resolve(root)));

/** A line that begins with # is a comment, so that a token which is commented out does not become another token. */
export const tokensByLine = (text: string): string[][] =>
  text.split(/\r\n?|\n/).map((line) => (line.trim().startsWith('#') ? [] : itemsIn(line)));

/** A Secret's key may reach the server as a file or as a variable. A lone line is no comment, since a token may begin with #. */
export const tokenItems = () =>
  z
    .string()
    // With no token left, the server would ask for none.
    .refine((text) => !/[\r\n]/.test(text) || tokensByLine(text).flat().length > 0, 'tokens, and not comments alone')
    .transform((text) => (/[\r\n]/.test(text) ? tokensByLine(text).flat() : itemsIn(text)));

export const token = z.string().regex(/^[!-~]+$/, 'tokens of visible ASCII, without spaces');
export const hostName = z
  .string()
  .regex(/^(\*|(\*\.)?[\w.-]+)$/, 'names such as api.example.com or *.example.com, with no port');
export const origin = z.string().regex(/^https?:\/\/[^/\s]+$/, 'origins such as https://app.example.com, with no path');
export const dnsLabel = () => z.string().regex(parts.DNS_LABEL, 'a DNS label');
