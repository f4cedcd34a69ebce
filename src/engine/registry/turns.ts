/** Tasks under one name run one after another. */
export class Turns {
  private readonly last = new Map<string, Promise<unknown>>();

  /** How many names have a task. */
  get size(): number {
    return this.last.size;
  }

  has(name: string): boolean {
    return this.last.has(name);
  }

  take<T>(name: string, task: () => Promise<T>): Promise<T> {
    const result = (this.last.get(name) ?? Promise.resolve()).then(task);
    const forget = () => {
      if (this.last.get(name) === turn) this.last.delete(name);
    };
    const turn = result.then(forget, forget);
    this.last.set(name, turn);
    return result;
  }

  async finished(): Promise<void> {
    await Promise.all(this.last.values());
  }
}
