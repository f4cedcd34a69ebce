import { redirectFault } from '../../readers/storage/remote/addresses.js';
import { Connections } from '../../readers/storage/remote/connections.js';
import { Tokens } from '../../readers/storage/remote/http-store.js';
import { LastingFault } from '../../readers/storage/remote/requests.js';
import type { Settings } from '../../settings.js';
import { faultOfStatus, type SourceConnection } from './connection.js';
import { Login } from './login.js';

const MAX_REQUESTS = 10;
const connections = new Connections();

/** A redirect is followed only where `isAllowed`, and a password goes to no other origin than its own. */
export async function connectHttp(
  first: URL,
  settings: Settings,
  isAllowed: (url: URL) => boolean,
  signal: AbortSignal,
): Promise<SourceConnection> {
  const [login, tokens] = [new Login(first), new Tokens(settings)];
  let [url, wasAsked] = [first, false];
  for (let requests = 0; requests < MAX_REQUESTS; requests++) {
    const [path, isHome, token] = [url.pathname + url.search, url.origin === first.origin, tokens.for(url)];
    const authorization = (isHome ? login.headerFor('GET', path) : undefined) ?? (token && `Bearer ${token}`);
    const sent = { 'user-agent': 'headrace', 'accept-encoding': 'identity', ...(authorization && { authorization }) };
    const answer = await connections.request(url.origin, { method: 'GET', path, headers: sent, signal });
    const { statusCode: status, headers, body } = answer;
    const type = headers['content-type'] ?? '';
    if (status === 200 && !/^text\/html/i.test(type)) {
      // Some cameras and radio stations name a length that they never mean to reach.
      const isFinite = Number(headers['content-length']) < 2 ** 31 - 1 && !/^multipart\//i.test(type);
      return { isFinite: isFinite || headers['accept-ranges'] === 'bytes', bytes: body };
    }
    body.destroy();
    if (status === 200) throw new LastingFault("it is a web page. Give the URL of the camera's stream");
    if (status === 401 && isHome && !wasAsked && login.hear([headers['www-authenticate'] ?? []].flat())) {
      wasAsked = true;
      continue;
    }
    const { location } = headers;
    if (status < 300 || status >= 400 || typeof location !== 'string' || !URL.canParse(location, url.href))
      throw faultOfStatus(status);
    const next = new URL(location, url);
    const fault = redirectFault(first, url, next) ?? (isAllowed(next) ? undefined : 'outside HEADRACE_DATA_ROOTS');
    if (fault) throw new LastingFault(`it redirects ${fault}`);
    [url, wasAsked] = [next, false];
  }
  throw new LastingFault('it redirects too often');
}
