import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, openSync } from 'node:fs';
import { printable } from './printable.js';

/** A failure whose message is all that the user needs. */
export class SetupError extends Error {}

const STDERR = 2;
/** @type {NodeJS.Signals[]} */
const ENDING_SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'];
/**
 * Commands inherit these, so a build that outlives a killed parent still keeps others out.
 * @type {Set<number>}
 */
const heldLocks = new Set();
/** @type {Map<string, Promise<void>>} */
const turns = new Map();

/**
 * On stderr, since stdout belongs to the program that is being set up.
 * @param {string} message
 */
export function say(message) {
  console.error(`headrace: ${printable(message)}`);
}

/**
 * What a command prints, or undefined if it is absent or fails.
 * @param {string[]} command
 * @param {string} [input]
 */
export function probe([file = '', ...args], input = '') {
  const { status, stdout } = spawnSync(file, args, { input, encoding: 'utf8' });
  return status === 0 ? stdout : undefined;
}

/**
 * Runs a command to its end. A signal that ends this process ends the command's whole tree first.
 * @param {string[]} command
 * @param {{ cwd?: string, env?: NodeJS.ProcessEnv, stdout?: number }} [options]
 */
export async function run([file = '', ...args], { cwd, env, stdout = STDERR } = {}) {
  const child = spawn(file, args, {
    cwd,
    env: { ...process.env, ...env },
    stdio: ['ignore', stdout, STDERR, ...heldLocks],
    detached: true,
  });
  const stopForwarding = () => ENDING_SIGNALS.forEach((signal) => process.off(signal, forward));
  /** @param {NodeJS.Signals} signal */
  function forward(signal) {
    stopForwarding();
    if (child.pid) process.kill(-child.pid, signal);
    process.kill(process.pid, signal);
  }
  ENDING_SIGNALS.forEach((signal) => process.on(signal, forward));
  try {
    await once(child, 'exit');
  } catch (error) {
    throw new SetupError(`could not run ${file}: ${String(error)}`);
  } finally {
    stopForwarding();
  }
  if (child.exitCode !== 0) throw new SetupError(`this command failed: ${[file, ...args].join(' ')}`);
}

/**
 * Does `work` while no other process holds the folder. The kernel drops the lock of a process that dies.
 * @param {string} folder
 * @param {() => Promise<void>} work
 */
export function withLock(folder, work) {
  // Waiting for the kernel's lock blocks this process, so its own holders must take turns first.
  const turn = (turns.get(folder) ?? Promise.resolve()).then(() => holdingLock(folder, work));
  turns.set(
    folder,
    turn.catch(() => undefined),
  );
  return turn;
}

/**
 * @param {string} folder
 * @param {() => Promise<void>} work
 */
async function holdingLock(folder, work) {
  const lock = openSync(folder, 'r');
  // The lock belongs to the open file, so it stays with this process when flock exits.
  /** @param {string} mode */
  const flock = (mode) => spawnSync('flock', [mode, '3'], { stdio: ['ignore', 'ignore', STDERR, lock] });
  try {
    const attempt = flock('--nonblock');
    if (attempt.error) throw new SetupError('building needs Linux, with flock from util-linux');
    if (attempt.status !== 0) {
      say(`waiting for another set-up that holds ${folder}`);
      if (flock('--exclusive').status !== 0) throw new SetupError(`could not lock ${folder}`);
    }
    heldLocks.add(lock);
    await work();
  } finally {
    heldLocks.delete(lock);
    flock('--unlock');
    closeSync(lock);
  }
}
