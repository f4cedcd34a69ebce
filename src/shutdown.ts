import { setTimeout as sleep } from 'node:timers/promises';
import type { FastifyInstance } from 'fastify';
import type { StreamHandle } from './engine/pipeline.js';
import { Problem } from './errors/problem.js';
import type { Settings } from './settings.js';

const REASON = 'The server is stopping';
/** After the grace, how long freeing the pipelines may take. A stuck engine never lets go. */
const LAST_RESORT_MS = 5000;

const refusal = () => new Problem('shutting_down', `${REASON}. Retry, or use another replica.`);

/** A stream, or a server beside the HTTP one. */
export type Drainable = Pick<StreamHandle, 'drain' | 'close' | 'closed'>;

/** Stops in stages, so that no accepted work is lost: not ready, then no new calls, then no connections. */
export class Shutdown {
  private stage: 'serving' | 'not ready' | 'closing' = 'serving';

  constructor(
    private readonly app: FastifyInstance,
    private readonly others: () => Drainable[],
    private readonly settings: Settings,
  ) {
    app.addHook('onRequest', ({ routeOptions }, reply, done) => {
      // Clients that keep their connections then go to another replica.
      if (this.stage !== 'serving') void reply.header('connection', 'close');
      done(this.stage === 'closing' && !routeOptions.config.isProbe ? refusal() : undefined);
    });
    app.addHook('preClose', () => this.finishAcceptedWork());
  }

  /** For work that would outlast the shutdown. */
  refuseIfBegun(): void {
    if (this.stage !== 'serving') throw refusal();
  }

  /** A signal may come twice, from the terminal and from npm, so a repeat does not cut this short. */
  async exit(signal: NodeJS.Signals): Promise<void> {
    if (this.stage !== 'serving') return;
    const { app, settings } = this;
    this.stage = 'not ready';
    app.log.info({ signal }, 'Stopping');
    // Load balancers take a moment to learn of it.
    if (signal === 'SIGTERM') await sleep(settings.shutdownDelaySeconds * 1000);
    const fail = (err: unknown) => {
      app.log.error({ err }, 'The shutdown failed');
      process.kill(process.pid, 'SIGKILL');
    };
    const limitMs = settings.shutdownGraceSeconds * 1000 + LAST_RESORT_MS;
    setTimeout(() => fail(new Error('The engine did not let go in time')), limitMs).unref();
    await app.close().catch(fail);
  }

  private async finishAcceptedWork(): Promise<void> {
    const { server } = this.app;
    this.stage = 'closing';
    const grace = setTimeout(() => {
      for (const other of this.others()) void other.close(REASON);
      server.closeAllConnections();
    }, this.settings.shutdownGraceSeconds * 1000).unref();
    for (const other of this.others()) other.drain(REASON);
    await Promise.all(this.others().map(({ closed }) => closed));
    // Node closes only the connections that are idle at the moment of close().
    const sweep = setInterval(() => server.closeIdleConnections(), 100).unref();
    server.once('close', () => {
      clearInterval(sweep);
      clearTimeout(grace);
    });
  }
}
