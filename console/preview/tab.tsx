import { useEffect, useMemo, useRef, useState } from 'preact/hooks';
import type { Pipeline, Preview } from '#client';
import { bytes, count, inWords } from '../kit/format.js';
import { type Loaded, useLoad } from '../kit/load.js';
import { Badge, Failure, Notice } from '../kit/parts.js';
import { pipelineLink, replaceRoute } from '../kit/route.js';
import { readerOf } from '../kit/spec.js';
import { type Annotation, annotationsIn, nameOf } from './annotations.js';
import { TensorView } from './tensor.js';

/** By the input that each is for. */
export type Files = Map<string, File>;

const LAST_READER_SAMPLE = 255;

/** A lone file goes as it is, so that it may also be a frame. */
function bodyOf(names: string[], files: Files): File | FormData | undefined {
  if (names.length < 2) return files.get(names[0] ?? '');
  const form = new FormData();
  for (const name of names) form.append(name, files.get(name) as File);
  return form;
}

/** Sending a folder, or a file that has changed since it was chosen, fails as if the server were away. */
async function checkReadable(file: File): Promise<void> {
  await file
    .slice(0, 1)
    .arrayBuffer()
    .catch(() => {
      throw new Error(`${file.name} is a folder, or has changed since it was chosen. Choose a file again.`);
    });
}

function DropZone({ input, file, onFile }: { input: string; file?: File; onFile: (file?: File) => void }) {
  const [isOver, setOver] = useState(false);
  return (
    <label
      class={`drop${isOver ? ' over' : ''}${file ? ' filled' : ''}`}
      onDragOver={() => setOver(true)}
      onDragLeave={() => setOver(false)}
      onDrop={({ dataTransfer }) => {
        setOver(false);
        onFile(dataTransfer?.files[0]);
      }}
    >
      <input
        type="file"
        aria-label={`File for ${input}`}
        onChange={({ currentTarget }) => {
          onFile(currentTarget.files?.[0]);
          // Or choosing the same file after an edit would do nothing.
          currentTarget.value = '';
        }}
      />
      <b>{file?.name ?? 'Drop an image, a clip or a .npy file'}</b>
      <small>
        {file ? `${bytes(file.size)} for ` : 'or choose one, for '}
        <code>{input}</code>
        {file && '. Drop or choose another.'}
      </small>
    </label>
  );
}

type NodePreview = Preview['nodes'][number];

function NodeCard(props: { pipeline: Pipeline; view: NodePreview; annotations?: Map<string, Annotation> }) {
  const { pipeline, annotations } = props;
  const { id, outputs, error, blocked_by } = props.view;
  const delivered = (index: number) =>
    pipeline.outputs.filter(({ from }) => from === `${id}:${index}` || (index === 0 && from === id));
  return (
    <section class={error ? 'card failed' : 'card'} aria-label={id}>
      <header>
        <h2>
          <a href={pipelineLink(pipeline.name, '', { node: id })}>{id}</a>
        </h2>
        <code class="faint">{pipeline.nodes.find((node) => node.id === id)?.op}</code>
      </header>
      {error && (
        <Notice tone="bad" title={inWords(error.code)}>
          {error.detail}
        </Notice>
      )}
      {blocked_by !== undefined && <p class="empty">It did not run, since {blocked_by} failed.</p>}
      {outputs.map((tensor, index) => (
        <TensorView
          tensor={tensor}
          name={nameOf(id, index)}
          isNamed={index > 0}
          annotation={annotations?.get(nameOf(id, index))}
        >
          {delivered(index).map(({ name }) => (
            <Badge tone="info">→ {name}</Badge>
          ))}
        </TensorView>
      ))}
    </section>
  );
}

const goToSample = (name: string, sample: number) =>
  replaceRoute(pipelineLink(name, 'preview', { sample: String(sample) }));

/** A dataset need not have been counted, so its end may show only with the preview of its last sample. */
function Stepper({
  pipeline,
  sample,
  loaded,
}: {
  pipeline: Pipeline;
  sample: number;
  loaded: Loaded<Preview | undefined>;
}) {
  const found = useRef<number | undefined>(undefined);
  found.current = loaded.data?.samples ?? found.current;
  const samples = found.current ?? pipeline.dataset?.samples;
  const mayBeLast = found.current === undefined ? loaded.isLoading : sample + 1 >= found.current;
  return (
    <>
      <button disabled={sample <= 0} onClick={() => goToSample(pipeline.name, sample - 1)}>
        Previous
      </button>
      <span>
        Sample {count(sample + 1)}
        {samples !== undefined && sample < samples && ` of ${count(samples)}`}
        {sample === LAST_READER_SAMPLE && ', the last that a preview reaches'}
      </span>
      <button
        disabled={mayBeLast || sample >= LAST_READER_SAMPLE}
        onClick={() => goToSample(pipeline.name, sample + 1)}
      >
        Next sample
      </button>
    </>
  );
}

interface Props {
  pipeline: Pipeline;
  files: Files;
  onFiles: (files: Files) => void;
  /** Which of the readers' samples. */
  sample: number;
}

export function PreviewTab({ pipeline, files, onFiles, sample }: Props) {
  const { name } = pipeline;
  const names = pipeline.inputs.map((input) => input.name);
  const hasReader = readerOf(pipeline) !== undefined;
  const isComplete = names.every((input) => files.has(input));
  const [draws, setDraws] = useState(0);
  const loaded = useLoad(
    async (client, call) => {
      if (!isComplete) return undefined;
      await Promise.all(names.map((input) => checkReadable(files.get(input) as File)));
      const options = { ...call, query: hasReader ? { sample } : {}, body: bodyOf(names, files) };
      return (await (await client.request('POST', `/v1/pipelines/${name}/preview`, options)).json()) as Preview;
    },
    [files, sample, draws],
  );
  const { data, error, isLoading } = loaded;

  const choose = (input: string, file?: File) => file && onFiles(new Map(files).set(input, file));
  // A file that misses its zone must not replace the page. With one input, anywhere will do.
  useEffect(() => {
    const listening = new AbortController();
    const onDrop = (event: DragEvent) => {
      event.preventDefault();
      const missed = !(event.target instanceof Element && event.target.closest('.drop'));
      if (missed && names.length === 1) choose(names[0] ?? '', event.dataTransfer?.files[0]);
    };
    addEventListener('dragover', (event) => event.preventDefault(), listening);
    addEventListener('drop', onDrop, listening);
    return () => listening.abort();
  }, [files]);
  const annotations = useMemo(() => data && annotationsIn(pipeline, data), [data]);
  // A link may name a sample past the end. The server then suggests the last.
  const lastInstead = error?.code === 'invalid_parameter' ? error.suggestion : undefined;
  useEffect(() => void (lastInstead !== undefined && goToSample(name, Number(lastInstead))), [error]);

  return (
    <>
      <div class="controls">
        {names.length > 0 && (
          <div class="drops">
            {names.map((input) => (
              <DropZone input={input} file={files.get(input)} onFile={(file) => choose(input, file)} />
            ))}
          </div>
        )}
        {isComplete && (
          <div class="row">
            {hasReader && <Stepper pipeline={pipeline} sample={sample} loaded={loaded} />}
            <button aria-busy={isLoading} title="Random nodes draw afresh" onClick={() => setDraws(draws + 1)}>
              Run again
            </button>
            <small role="status">{isLoading ? 'Running…' : !error && data?.key}</small>
          </div>
        )}
      </div>
      {error && !isLoading && lastInstead === undefined && <Failure error={error} />}
      {data && !error && (
        <div class="previews" aria-busy={isLoading}>
          {data.nodes.map((view) => (
            <NodeCard key={view.id} pipeline={pipeline} view={view} annotations={annotations} />
          ))}
        </div>
      )}
    </>
  );
}
