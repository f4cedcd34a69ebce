import { loadAddon, startEngine as start } from '#src/addon/load.js';
import { tableOf } from '#src/addon/sample-table.js';
import type { Addon, EngineInfo } from '#src/addon/types.js';
import { loadSettings } from '#src/settings.js';
import { buildGraph } from '#src/spec/graph.js';
import { parseSpec } from '#src/spec/parse.js';
import type { Device, Spec } from '../support/spec.js';
import type { Connection } from './connection.js';

/** The same as the server's, so that the two differ by the transport alone. */
const SETTINGS = loadSettings(process.env);

export interface LocalEngine {
  addon: Addon;
  info: EngineInfo;
  device: Device;
}

/** The engine in this process: on the GPU if there is one, unless `device` says otherwise. */
export function startEngine(device?: Device): LocalEngine {
  const addon = loadAddon();
  const info = start(addon, { ...SETTINGS, device: device ?? 'auto' });
  return { addon, info, device: device ?? (info.gpus.length > 0 ? 'gpu' : 'cpu') };
}

/** Calls the addon directly, from host memory to host memory. */
export function connectEngine(addon: Addon, spec: Spec): Connection {
  const pipeline = addon.createPipeline(buildGraph(parseSpec(spec, SETTINGS), addon.operators()));
  const caller = addon.openCaller();
  return {
    prepare(batch, seed) {
      const request = { caller, ...(seed === undefined ? {} : { seed: BigInt(seed) }) };
      return async (inspect) => {
        const { lease, outputs } = await addon.run(pipeline, { ...request, inputs: tableOf([batch]) });
        try {
          const [output] = outputs;
          if (!inspect || !output) return;
          const { dtype, shapes, offset, byteLength } = output;
          inspect({
            dtype,
            shape: [shapes.length, ...(shapes[0] ?? [])],
            data: new Uint8Array(lease.bytes, offset, byteLength),
          });
        } finally {
          addon.releaseLease(lease);
        }
      };
    },
    close() {
      addon.closeCaller(caller);
      addon.closePipeline(pipeline, true);
    },
  };
}
