import { createHash, randomBytes } from 'node:crypto';
import { unescape } from 'node:querystring';

const ALGORITHMS: Record<string, string | undefined> = { MD5: 'md5', 'SHA-256': 'sha256' };

function fieldsOf(challenge: string): Map<string, string> {
  const pairs = challenge.matchAll(/([\w-]+)\s*=\s*(?:"([^"]*)"|([^\s,]+))/g);
  return new Map(Array.from(pairs, ([, name = '', quoted, bare]) => [name.toLowerCase(), quoted ?? bare ?? '']));
}

const algorithmOf = (fields: Map<string, string>) => ALGORITHMS[fields.get('algorithm')?.toUpperCase() ?? 'MD5'];

/** The name and password in a URL, for Basic and Digest authentication. Most cameras take only the second. */
export class Login {
  readonly #user: string;
  readonly #password: string;
  #challenge: Map<string, string> | 'basic' | undefined;
  #uses = 0;

  constructor({ username, password }: URL) {
    [this.#user, this.#password] = [unescape(username), unescape(password)];
  }

  /** Takes the WWW-Authenticate headers of a refusal. False if it has nothing to answer them with. */
  hear(headers: string[]): boolean {
    const challenges = headers.flatMap((header) => header.split(/,\s*(?=(?:basic|digest)\s)/i));
    const digest = challenges
      .filter((each) => /^digest\s/i.test(each))
      .map(fieldsOf)
      .find(algorithmOf);
    this.#challenge = digest ?? (challenges.some((each) => /^basic\b/i.test(each)) ? 'basic' : undefined);
    this.#uses = 0;
    return this.#challenge !== undefined && this.#user + this.#password !== '';
  }

  /** Nothing until the server has asked. */
  headerFor(method: string, uri: string): string | undefined {
    const challenge = this.#challenge;
    if (challenge === undefined) return undefined;
    if (challenge === 'basic') return `Basic ${Buffer.from(`${this.#user}:${this.#password}`).toString('base64')}`;
    const hash = (...parts: string[]) =>
      createHash(algorithmOf(challenge) as string)
        .update(parts.join(':'))
        .digest('hex');
    const [realm, nonce] = [challenge.get('realm') ?? '', challenge.get('nonce') ?? ''];
    const [nc, cnonce] = [(++this.#uses).toString(16).padStart(8, '0'), randomBytes(8).toString('hex')];
    const counts = challenge.has('qop') ? [nc, cnonce, 'auth'] : [];
    const response = hash(hash(this.#user, realm, this.#password), nonce, ...counts, hash(method, uri));
    const quoted = { username: this.#user, realm, nonce, uri, response, opaque: challenge.get('opaque') };
    return `Digest ${[
      ...Object.entries(quoted).flatMap(([name, value]) =>
        value === undefined ? [] : `${name}="${value.replace(/["\\]/g, '\\$&').replace(/\p{Cc}/gu, '')}"`,
      ),
      ...(challenge.has('algorithm') ? [`algorithm=${challenge.get('algorithm')}`] : []),
      ...(counts.length > 0 ? [`qop=auth, nc=${nc}, cnonce="${cnonce}"`] : []),
    ].join(', ')}`;
  }
}
