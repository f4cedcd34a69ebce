import type { Addon, Sample } from '../addon/types.js';
import { Problem } from '../errors/problem.js';
import { quote } from '../errors/wording.js';
import { Call, type Repeater, type VersionSource } from './call.js';

const bytesIn = (samples: Sample[]) => samples.reduce((sum, { data }) => sum + data.length, 0);

function copyInto(room: ArrayBuffer, samples: Sample[]): Sample[] {
  let end = 0;
  return samples.map((sample) => {
    const data = new Uint8Array(room, end, sample.data.length);
    data.set(sample.data);
    end += data.length;
    return { ...sample, data };
  });
}

/** What was last given for each input that has `repeat_last`, for the calls that leave it out. */
export class LastBatches implements Repeater {
  /** Each `holder` is a call of its own, whose lease has the samples. */
  private readonly kept = new Map<string, { holder: Call; samples: Sample[] }>();

  constructor(
    private readonly addon: Addon,
    private readonly source: VersionSource,
  ) {}

  complete(call: Call, inputs: Sample[][]): Sample[][] {
    const { plan, repeated = [] } = call.version;
    const count = Math.max(...inputs.map(({ length }) => length));
    return inputs.map((given, index) => {
      const name = plan.inputs[index]?.name ?? '';
      if (!repeated.includes(name)) return given;
      if (given.length > 0) this.keep(name, given);
      const samples = given.length > 0 ? given : this.recall(call, name);
      return samples.length === 1 ? Array<Sample>(Math.max(count, 1)).fill(samples[0] as Sample) : samples;
    });
  }

  clear(): void {
    for (const { holder } of this.kept.values()) holder.end();
    this.kept.clear();
  }

  private keep(name: string, given: Sample[]): void {
    this.kept.get(name)?.holder.end();
    this.kept.delete(name);
    const holder = new Call(this.addon, this.source);
    try {
      const request = { bytes: bytesIn(given), purpose: 'repeat_last', share: 'ahead' } as const;
      const lease = holder.adopt(this.addon.allocateLease(holder.version.handle, holder.caller, request));
      this.kept.set(name, { holder, samples: copyInto(lease.bytes, given) });
    } catch (error) {
      holder.end();
      throw error;
    }
  }

  /** As a copy, since a later call may replace what is kept while this one runs. */
  private recall(call: Call, name: string): Sample[] {
    const last = this.kept.get(name);
    if (last?.holder.version.handle === call.version.handle) {
      return copyInto(call.allocateNow(bytesIn(last.samples), 'request').bytes, last.samples);
    }
    const rule = 'A stream repeats only its own, and a replaced pipeline or another replica has none';
    throw new Problem('invalid_input', `Input ${quote(name)} has no last batch to repeat. Send it. ${rule}.`);
  }
}
