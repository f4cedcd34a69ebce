import { bar, duration } from './layout.js';
import type { Terminal } from './terminal.js';

const REDRAW_MS = 100;

/** A progress bar, or a count while the total is not known. */
export class Progress {
  done = 0;
  private readonly began = performance.now();
  private readonly timer?: NodeJS.Timeout;

  constructor(
    private readonly terminal: Terminal,
    private readonly unit: string,
    public total?: number,
  ) {
    if (!terminal.showsStatus) return;
    this.timer = setInterval(() => this.draw(), REDRAW_MS).unref();
    this.draw();
  }

  get seconds(): number {
    return (performance.now() - this.began) / 1000;
  }

  stop(): void {
    clearInterval(this.timer);
  }

  private draw(): void {
    const { done, total, unit, seconds } = this;
    const amount = total ? `${bar(Math.min(1, done / total), 24)} ${done}/${total}` : String(done);
    const pace = done > 0 ? `, ${Number((done / seconds).toPrecision(3))} a second` : '';
    const left = total && done > 0 && done < total ? `, ${duration(((total - done) * seconds) / done)} left` : '';
    this.terminal.status(`${amount} ${unit}${pace}${left}`);
  }
}
