// One inference request, whether HTTP or gRPC brought it.
import type { Addon, Lease, RunOutputs } from '../addon/types.js';
import type { Call } from '../engine/call.js';
import type { PipelineVersion } from '../engine/compile.js';
import { parseSeed } from '../engine/frames.js';
import type { Pipeline } from '../engine/pipeline.js';
import { Problem } from '../errors/problem.js';
import { readRequestOf, refuseReaderQuery } from '../http/reader-query.js';
import type { BatchInfo } from '../readers/batches/messages.js';
import { gatherInputs } from './inputs.js';
import { type InferRequest, pipelineParameters } from './messages.js';
import { type Lap, MODEL_VERSION } from './model.js';
import { directSpans, spanOf, stack, type Stacked, wantedOutputs } from './outputs.js';
import { type Regions, Spans } from './regions.js';

/** There is no lease where the engine wrote straight to regions. */
type Outcome = RunOutputs & { lease?: Lease; info?: BatchInfo };

export interface InferResponse {
  head: { model_name: string; model_version: string; id?: string; parameters?: object };
  outputs: Stacked[];
  /** Where the outputs lie that are in no region. */
  lease?: ArrayBuffer;
}

/** What differs between HTTP and gRPC. */
export interface Encoding<Answer> {
  /** `attached` has the bytes that came beside each input, if any did, as views of the call's leases. */
  read(): Promise<{ request: InferRequest; attached: (Uint8Array | undefined)[] }>;
  render(response: InferResponse): Promise<Answer>;
}

/** The protocol's parameters cannot be lists, so those are JSON in a string. */
function parametersOf({ info, failures }: Outcome): object | undefined {
  const errors = failures.length > 0 ? JSON.stringify(failures) : undefined;
  return info ? { ...info, keys: JSON.stringify(info.keys), errors } : errors ? { errors } : undefined;
}

/** Reads one inference request, runs it, fills its regions, and gives the answer to send. */
export async function infer<Answer>(
  { addon, regions }: { addon: Addon; regions: Regions },
  pipeline: Pipeline,
  call: Call<PipelineVersion>,
  encoding: Encoding<Answer>,
  lap: Lap,
): Promise<Answer> {
  const { plan } = call.version;
  const { request, attached } = await encoding.read();
  call.continueTrace(request.parameters);
  call.setParameters(pipelineParameters(request, call.version.parameters?.map(({ name }) => name) ?? []));
  const spans = new Spans(addon, regions);
  let answer: Answer;
  try {
    const wanted = wantedOutputs(plan, request, spans);
    const inputs = await gatherInputs(call, request.inputs, attached, spans);
    lap('compute_input');
    // A replaced pipeline's default stream is the new version's, whose outputs may be others.
    if (call.version.readers && call.version !== pipeline.current.version) {
      throw new Problem('pipeline_closed', 'The pipeline was replaced while the body was arriving. Send it again.');
    }
    const answerOf = async (outcome: Outcome) => {
      const { lease } = outcome;
      const outputs = wanted.map((output) => stack(plan, outcome, output));
      lap('compute_infer', outcome.outputs[0]?.shapes.length);
      for (const output of outputs) {
        const span = spanOf(output);
        if (lease && span) await spans.write(span, new Uint8Array(lease.bytes, output.offset, output.byteLength));
      }
      const model = { model_name: pipeline.current.spec.name, model_version: call.version.revision ?? MODEL_VERSION };
      const head = { ...model, id: request.id, parameters: parametersOf(outcome) };
      return encoding.render({ head, outputs, lease: lease?.bytes });
    };
    const { parameters } = request;
    const stream = call.version.readers && pipeline.defaultStream;
    if (stream) {
      if (parameters.seed !== undefined) throw new Problem('invalid_input', 'Readers have their own seed. Send none.');
      // The answer is made in the stream's turn, so that a refusal leaves the batch for the next call.
      answer = await stream.next(call, readRequestOf(parameters), (result, info) => answerOf({ ...result, info }));
    } else {
      refuseReaderQuery(parameters);
      const direct = directSpans(plan, wanted, spans.viewed);
      const batch = { inputs, seed: parseSeed(parameters.seed) };
      answer = await answerOf(await call.run(batch, direct, direct?.[0]?.within.gpu));
    }
  } finally {
    spans.close();
  }
  lap('compute_output');
  return answer;
}
