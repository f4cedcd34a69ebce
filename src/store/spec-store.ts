/** A stored spec, or why it could not be read. */
export type StoredSpec = { name: string; spec: unknown } | { name: string; error: unknown };

/** Where specs outlive the process. Names are DNS labels, and calls on one name never overlap. */
export interface SpecStore {
  list(): Promise<StoredSpec[]>;
  /** Once this resolves the spec survives a crash; a crash before that leaves the old one whole. */
  save(name: string, spec: object): Promise<void>;
  remove(name: string): Promise<void>;
}
