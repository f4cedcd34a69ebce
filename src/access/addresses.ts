import { isIP } from 'node:net';
import { hostname } from 'node:os';
import { isLoopback } from '../settings/loopback.js';

/**
 * Judges `Host` headers. A page can reach a private server by pointing a name of its own site there, so only
 * names that no site can own pass: addresses, localhost, and on a network the names without a dot.
 */
export function hostChecker(listensOn: string, allowed: readonly string[]): (header: string) => boolean {
  const patterns = ['localhost', '*.localhost', listensOn, hostname(), ...allowed].map((name) => name.toLowerCase());
  const onNetwork = !isLoopback(listensOn);
  return (header) => {
    const [, bracketed, plain] = /^(?:\[(.+)\]|([^:]*?)\.?)(?::\d*)?$/.exec(header.toLowerCase()) ?? [];
    const name = bracketed ?? plain;
    if (name === undefined) return false;
    if (isIP(name) !== 0 || (onNetwork && !name.includes('.'))) return true;
    return patterns.some((pattern) => (pattern.startsWith('*') ? name.endsWith(pattern.slice(1)) : name === pattern));
  };
}

/** Whether the page came from the server that it is calling. */
export function isSameOrigin(origin: string, hostHeader: string): boolean {
  return origin.toLowerCase().replace(/^https?:\/\//, '') === hostHeader.toLowerCase();
}
