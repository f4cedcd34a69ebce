import { DEFAULT_URL, type Platform } from './platform.js';

/** A protocol cannot hold every character that a token can. */
function protocolsOf(token: string): string[] {
  const base64url = btoa(token).replaceAll('+', '-').replaceAll('/', '_').replaceAll('=', '');
  return ['bearer', `bearer.base64url.${base64url}`];
}

export const platform: Platform = {
  unreachableHint:
    "Check the URL, that the server is running, and that HEADRACE_ALLOWED_ORIGINS has this page's origin.",
  defaults: () => ({ url: globalThis.location?.protocol.startsWith('http') ? location.origin : DEFAULT_URL }),

  openSocket(url, token, events) {
    const socket = new WebSocket(url, token ? protocolsOf(token) : []);
    socket.binaryType = 'arraybuffer';
    socket.onopen = () => events.open();
    socket.onmessage = ({ data }) => events.message(data as ArrayBuffer | string);
    socket.onclose = ({ code, reason }) => events.close(code, reason);
    return { send: (data) => socket.send(data), ping: () => true, drop: () => socket.close() };
  },
};
