/**
 * Waking a sleeping thread takes up to 0.1 ms, once for the request and once for the engine's answer. So while this
 * thread's calls come one at a time and are short, its event loop keeps turning for a moment instead of sleeping.
 */

let calls = 0;
let overlapped = false;
let worthPolling = false;
let pollUntil = 0;
let polling = false;

function poll(): void {
  polling = performance.now() < pollUntil;
  if (polling) setImmediate(poll);
}

function pollFrom(now: number, microseconds: number): void {
  pollUntil = worthPolling ? now + microseconds / 1000 : 0;
  if (worthPolling && !polling) poll();
}

/** Gives the time to pass to `endCall`. */
export function startCall(pollMicroseconds: number): number {
  const now = performance.now();
  overlapped = ++calls > 1;
  worthPolling &&= !overlapped;
  pollFrom(now, pollMicroseconds);
  return now;
}

export function endCall(startedAt: number, pollMicroseconds: number): void {
  const now = performance.now();
  calls--;
  worthPolling = !overlapped && (now - startedAt) * 1000 < pollMicroseconds;
  pollFrom(now, pollMicroseconds);
}
