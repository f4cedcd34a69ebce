/** A measured figure. Without `must`, it is there for information. */
export interface Finding {
  what: string;
  value: number | string;
  must?: { be: string; holds: boolean };
  /** What the figure was made from, for the JSON only. */
  samples?: object[];
}

export function atMost(what: string, value: number, limit: number): Finding {
  return { what, value, must: { be: `at most ${limit}`, holds: value <= limit } };
}

export function under(what: string, value: number, limit: number): Finding {
  return { what, value, must: { be: `under ${limit}`, holds: value < limit } };
}

export function atLeast(what: string, value: number, limit: number): Finding {
  return { what, value, must: { be: `at least ${limit}`, holds: value >= limit } };
}

/** A part that breaks becomes a finding that fails, so that the other parts keep theirs. */
export async function orFailure(what: string, measure: () => Promise<Finding[]> | Finding[]): Promise<Finding[]> {
  try {
    return await measure();
  } catch (error) {
    return [{ what, value: String(error), must: { be: 'able to finish', holds: false } }];
  }
}

export function allHold(findings: Finding[]): boolean {
  return findings.every(({ must }) => must?.holds ?? true);
}

export function formatFinding({ what, value, must }: Finding): string {
  const shown = typeof value === 'number' ? Math.round(value * 100) / 100 : value;
  const mark = must ? (must.holds ? 'ok' : 'FAIL') : '';
  return `  ${mark.padEnd(5)}${what}: ${shown}${must ? ` (must be ${must.be})` : ''}`;
}
