import type { ComponentChildren } from 'preact';
import { useState } from 'preact/hooks';
import { count, element } from '../kit/format.js';
import { Badge } from '../kit/parts.js';
import type { Annotation, TensorPreview } from './annotations.js';
import { Drawing, sourceOf } from './drawing.js';

const MAX_COLUMNS = 6;
const MAX_VALUES = 24;
const BYTES_A_ROW = 8;
/** Smaller pictures are drawn larger, and should then show their pixels. */
const COARSE_BYTES = 2 ** 12;

function Pictures({ pictures, name }: { pictures: TensorPreview['pictures']; name: string }) {
  const [chosen, choose] = useState(0);
  const shown = pictures[chosen] ?? pictures[0];
  if (!shown) return null;
  return (
    <>
      <img
        class={shown.png.length < COARSE_BYTES ? 'picture coarse' : 'picture'}
        src={sourceOf(shown.png)}
        alt={`Output of ${name}`}
      />
      {pictures.length > 1 && (
        <div class="frames">
          {pictures.map((picture, index) => (
            <button
              aria-pressed={picture === shown}
              aria-label={`Frame ${picture.frame}`}
              onClick={() => choose(index)}
            >
              <img src={sourceOf(picture.png)} alt="" />
              {picture.frame}
            </button>
          ))}
        </div>
      )}
    </>
  );
}

/** A list of bytes is mostly a file or a text. */
function Bytes({ values }: { values: number[] }) {
  const rows = Array.from({ length: Math.ceil(values.length / BYTES_A_ROW) }, (_, row) =>
    values.slice(row * BYTES_A_ROW, (row + 1) * BYTES_A_ROW),
  );
  return (
    <div class="bytes">
      {rows.map((row) => [
        <span>{row.map((byte) => byte.toString(16).padStart(2, '0')).join(' ')}</span>,
        <span class="faint">{String.fromCharCode(...row).replace(/[^ -~]/g, '·')}</span>,
      ])}
    </div>
  );
}

function Values({ tensor: { dtype, shape, values } }: { tensor: TensorPreview }) {
  const size = shape.reduce((product, extent) => product * extent, 1);
  if (size <= 1) return <div class="values lone">{element(values[0] ?? 'empty')}</div>;
  const isBytes = dtype === 'uint8' && shape.length === 1 && size > BYTES_A_ROW;
  const last = shape.at(-1) ?? 1;
  const columns = last > 1 && last <= MAX_COLUMNS ? last : Math.min(4, size);
  const shown = isBytes ? values : values.slice(0, MAX_VALUES - (MAX_VALUES % columns));
  return (
    <div class="values">
      {isBytes ? (
        <Bytes values={values.map(Number)} />
      ) : (
        <div class="numbers" style={{ '--columns': String(columns) }}>
          {shown.map((value) => (
            <span>{element(value)}</span>
          ))}
        </div>
      )}
      {size > shown.length && <small>and {count(size - shown.length)} more</small>}
    </div>
  );
}

export function TensorView(props: {
  tensor: TensorPreview;
  name: string;
  isNamed: boolean;
  annotation?: Annotation;
  children: ComponentChildren;
}) {
  const { tensor, name, isNamed, annotation, children } = props;
  const { dtype, shape, layout, range, non_finite, pictures } = tensor;
  const plain = pictures.length > 0 ? <Pictures pictures={pictures} name={name} /> : <Values tensor={tensor} />;
  return (
    <figure>
      {annotation ? (
        <Drawing output={{ name, tensor }} annotation={annotation}>
          {plain}
        </Drawing>
      ) : (
        plain
      )}
      <figcaption>
        {isNamed && <b>{name}</b>}
        <code>
          {dtype} [{shape.join(', ')}] {layout}
        </code>
        {range && tensor.values.length > 1 && (
          <small>
            {range.estimated && 'about '}
            {element(range.min)} to {element(range.max)}
          </small>
        )}
        {non_finite > 0 && <Badge tone="bad">{count(non_finite)} not finite</Badge>}
        {children}
      </figcaption>
    </figure>
  );
}
