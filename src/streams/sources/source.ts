import { Problem } from '../../errors/problem.js';
import { causeOf, isLasting, PassingFault } from '../../readers/storage/remote/requests.js';
import { ANY_URL, isUrl, Roots } from '../../readers/storage/roots.js';
import type { Settings } from '../../settings.js';
import type { SourceConnection } from './connection.js';
import { connectRtsp, RTSP_PORTS } from './rtsp.js';

const SCHEME = /^(rtsps?|https?):\/\//i;

/** One spelling, without what may be secret, and with RTSP's port where that is left out. */
function comparable(url: URL): string {
  const port = url.port || RTSP_PORTS[url.protocol];
  return `${url.protocol}//${url.hostname}${port ? `:${port}` : ''}${url.pathname}`;
}

/** A camera or another server that media is fetched from. Cameras also take passwords in paths, so no message has more of its URL than `name`. */
export class Source {
  readonly name: string;
  readonly #url: URL;
  readonly #roots: Roots;

  /** Throws unless it lies under a data root. */
  constructor(
    text: string,
    private readonly settings: Settings,
  ) {
    const refuse = (detail: string) => new Problem('invalid_parameter', `"source" ${detail}`);
    const escaping = 'In a password, write "/", "?" and "#" as %2F, %3F and %23.';
    if (!SCHEME.test(text.trim()) || !URL.canParse(text))
      throw refuse(`must be an rtsp://, rtsps://, http:// or https:// URL. ${escaping}`);
    this.#url = new URL(text);
    const roots = settings.dataRoots.filter((root) => isUrl(root) && SCHEME.test(root) && URL.canParse(root));
    this.#roots = new Roots([
      ...roots.map((root) => comparable(new URL(root))),
      ...settings.dataRoots.filter((root) => root === ANY_URL),
    ]);
    if (!this.#isAllowed(this.#url)) {
      const remedy = 'Add its scheme, host and port there, such as rtsp://10.0.0.7:554.';
      throw refuse(`is outside HEADRACE_DATA_ROOTS. ${remedy}${text.includes('@') ? ` ${escaping}` : ''}`);
    }
    this.name = `The source at ${this.#url.protocol}//${this.#url.host}`;
  }

  /** Aborting `closed` ends the connection. It fails by itself if the source is silent for the stall time. */
  async connect(kind: 'video' | 'audio', closed: AbortController): Promise<SourceConnection> {
    const { stallSeconds } = this.settings;
    const watched = <T>(work: Promise<T>) => {
      const stall = () => closed.abort(new PassingFault(`nothing came for ${stallSeconds} s`));
      const timer = setTimeout(stall, stallSeconds * 1000);
      return work.finally(() => clearTimeout(timer));
    };
    const connection = await watched(this.#open(kind, closed.signal));
    const chunks = connection.bytes[Symbol.asyncIterator]();
    return { ...connection, bytes: { [Symbol.asyncIterator]: () => ({ next: () => watched(chunks.next()) }) } };
  }

  /** For a source that is given up. */
  problemOf(fault: unknown, tries: number): Problem {
    const cause = causeOf(fault);
    if (isLasting(fault)) return new Problem('source_refused', `${this.name} cannot be read: ${cause}.`);
    const effort = `${tries} ${tries === 1 ? 'try' : 'tries'}`;
    return new Problem('source_unreachable', `${this.name} could not be read in ${effort}: ${cause}.`);
  }

  async #open(kind: 'video' | 'audio', signal: AbortSignal): Promise<SourceConnection> {
    if (this.#url.protocol in RTSP_PORTS) return connectRtsp(this.#url, kind, signal);
    const { connectHttp } = await import('./http.js');
    return connectHttp(this.#url, this.settings, (url) => this.#isAllowed(url), signal);
  }

  #isAllowed(url: URL): boolean {
    try {
      return Boolean(this.#roots.resolve(comparable(url)));
    } catch {
      return false;
    }
  }
}
