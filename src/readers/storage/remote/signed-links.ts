import type { Hop } from './http-client.js';

const LIFETIME_MS = 60_000;
const MAX_LINKS = 512;

/** Where files were last redirected to, so that a range takes one request and spares the Hub's rate limit. */
export class SignedLinks {
  private readonly links = new Map<string, { hop: Hop; expiry: number }>();

  get(path: string): Hop | undefined {
    const link = this.links.get(path);
    return link && link.expiry > performance.now() ? link.hop : undefined;
  }

  remember(path: string, hop: Hop): void {
    const now = performance.now();
    this.forget(path);
    // The oldest come first.
    for (const [oldPath, { expiry }] of this.links) {
      if (expiry > now && this.links.size < MAX_LINKS) break;
      this.forget(oldPath);
    }
    this.links.set(path, { hop, expiry: now + LIFETIME_MS });
  }

  forget(path: string): void {
    this.links.delete(path);
  }
}
