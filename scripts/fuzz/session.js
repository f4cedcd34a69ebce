// Runs one libFuzzer program for so many of its own CPU seconds, however busy the machine is.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, openSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

const TICKS_A_SECOND = 100;
/** By the clock, so it leaves room for a fuzzer that seldom gets a core. */
export const HANG_SECONDS = 120;

/** @param {number | undefined} pid */
function cpuSeconds(pid) {
  const [user, system] = readFileSync(`/proc/${pid}/stat`, 'utf8').replace(/.*\) /s, '').split(' ').slice(11, 13);
  return (Number(user) + Number(system)) / TICKS_A_SECOND;
}

/**
 * The time to start, and to go through the corpus, does not count.
 * @param {string[]} command takes libFuzzer's flags at its end
 * @param {string} folder holds `corpus`, and gets `log` and any finding
 * @param {number} seconds
 */
export async function fuzzFor([file = '', ...args], folder, seconds) {
  const [logPath, stopPath] = [join(folder, 'log'), join(folder, 'stop')];
  rmSync(stopPath, { force: true });
  const flags = {
    stop_file: stopPath,
    artifact_prefix: `${folder}/`,
    max_len: 8192,
    timeout: HANG_SECONDS,
    report_slow_units: HANG_SECONDS,
    rss_limit_mb: 1536,
    malloc_limit_mb: 64,
    print_final_stats: 1,
  };
  const words = [...args, ...Object.entries(flags).map(([name, value]) => `-${name}=${value}`), join(folder, 'corpus')];
  const output = openSync(logPath, 'w');
  const child = spawn(file, words, { stdio: ['ignore', output, output] });
  closeSync(output);

  /** @type {number | undefined} */
  let began;
  let used = 0;
  const watch = setInterval(() => {
    if (began === undefined && !readFileSync(logPath, 'utf8').includes('INITED')) return;
    began ??= cpuSeconds(child.pid);
    used = cpuSeconds(child.pid) - began;
    if (used >= seconds) writeFileSync(stopPath, 'stop');
  }, 500);
  const stop = () => child.kill('SIGKILL');
  process.on('exit', stop);
  await once(child, 'exit').finally(() => clearInterval(watch));
  process.off('exit', stop);

  const log = readFileSync(logPath, 'utf8');
  const steps = [...log.matchAll(/^#\d+\s+\w+\s+cov: (\d+) ft: (\d+)/gm)];
  const inited = steps.find(([line]) => line.includes('INITED'));
  /** @type {(group: number) => string} */
  const growth = (group) => `${inited?.[group] ?? 0}->${steps.at(-1)?.[group] ?? 0}`;
  const executions = /number_of_executed_units: (\d+)/.exec(log)?.[1] ?? 0;
  const finding = /Test unit written to (\S+)/.exec(log)?.[1];
  const clean = child.exitCode === 0 && used >= seconds;
  const verdict = clean ? 'findings=0' : `${finding ? `findings=1 input=${finding}` : 'FAILED'} log=${logPath}`;
  const work = `cpu_seconds=${Math.floor(used)} executions=${executions} edges=${growth(1)} features=${growth(2)}`;
  return { clean, summary: `${work} ${verdict}` };
}
