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
  allocate: (length) => new ArrayBuffer(length),
  copy: (from, to, offset) => to.set(from, offset),
  setIdleTimer: (work, milliseconds) => setTimeout(work, milliseconds),

  openSocket(url, token, events) {
    const socket = new WebSocket(url, token ? protocolsOf(token) : []);
    socket.binaryType = 'arraybuffer';
    socket.onopen = () => events.open();
    socket.onmessage = ({ data }) => events.message(data as ArrayBuffer | string);
    socket.onclose = ({ code, reason }) => events.close(code, reason);
    return {
      send: (data) => socket.send(data as Uint8Array<ArrayBuffer> | string),
      ping: () => true,
      hold: () => undefined,
      unsentBytes: () => socket.bufferedAmount,
      drop: () => socket.close(),
    };
  },
};
