import type { ComponentChildren } from 'preact';
import { useId, useState } from 'preact/hooks';
import { type Annotation, type BoxFormat, type Output, sizeOf, type TensorPreview } from './annotations.js';

/** Coordinates up to this are shares of the image's sides. A box may reach a little past the edge. */
const MOST_RELATIVE = 2;
const LABEL_COLOURS = [
  [255, 64, 64],
  [0, 200, 255],
  [255, 210, 0],
  [60, 230, 90],
  [230, 80, 255],
  [255, 140, 0],
  [90, 110, 255],
];

export const sourceOf = (png: string) => `data:image/png;base64,${png}`;
const pictureOf = ({ pictures }: TensorPreview) => sourceOf(pictures[0]?.png ?? '');

type Size = ReturnType<typeof sizeOf>;

/** The server sends a mask as a grey picture. A filter gives each label a colour, and leaves label 0 clear. */
function Mask({ tensor, size }: { tensor: TensorPreview; size: Size }) {
  const id = useId();
  const { min = 0, max = 0 } = tensor.dtype === 'uint8' ? { min: 0, max: 255 } : (tensor.range ?? {});
  const colours = Array.from({ length: 256 }, (_, grey) => {
    const label = Math.round(min + (grey * (max - min)) / 255);
    return label > 0 ? LABEL_COLOURS[(label - 1) % LABEL_COLOURS.length] : undefined;
  });
  const table = (channel: number) => colours.map((colour) => (colour?.[channel] ?? 0) / 255).join(' ');
  return (
    <>
      <filter id={id} color-interpolation-filters="sRGB">
        <feComponentTransfer>
          <feFuncR type="discrete" tableValues={table(0)} />
          <feFuncG type="discrete" tableValues={table(1)} />
          <feFuncB type="discrete" tableValues={table(2)} />
        </feComponentTransfer>
        <feColorMatrix values="1 0 0 0 0  0 1 0 0 0  0 0 1 0 0  1 1 1 0 0" />
      </filter>
      <image
        class="mask"
        href={pictureOf(tensor)}
        width={size.width}
        height={size.height}
        preserveAspectRatio="none"
        filter={`url(#${id})`}
      />
    </>
  );
}

function Shapes({ rows, format, size }: { rows: number[][]; format: BoxFormat; size: Size }) {
  const isRelative = rows.flat().every((value) => Math.abs(value) <= MOST_RELATIVE);
  const inPixels = (row: number[]) =>
    row.map((value, at) => value * (!isRelative ? 1 : at % 2 ? size.height : size.width));
  const shapes = rows.map(inPixels).map(([x = 0, y = 0, third, fourth = 0]) => {
    if (third === undefined) return `M${x},${y}h0`;
    const [right, bottom] = format === 'ltrb' ? [third, fourth] : [x + third, y + fourth];
    return `M${x},${y}H${right}V${bottom}H${x}Z`;
  });
  return (
    <g class={rows[0]?.length === 2 ? 'points' : 'boxes'}>
      <path class="halo" d={shapes.join('')} />
      <path d={shapes.join('')} />
    </g>
  );
}

/** Boxes, points or a mask, on an image of the user's choice. Without an image, it shows its children. */
export function Drawing(props: { output: Output; annotation: Annotation; children: ComponentChildren }) {
  const {
    output: { name, tensor },
    annotation,
  } = props;
  const [chosen, choose] = useState<string>();
  const [format, setFormat] = useState(annotation.format);
  const image = chosen === undefined ? annotation.image : annotation.images.find((each) => each.name === chosen);
  const size = image && sizeOf(image.tensor);
  return (
    <>
      {image && size ? (
        <svg
          class="picture"
          viewBox={`0 0 ${size.width} ${size.height}`}
          role="img"
          aria-label={`${name} on ${image.name}`}
        >
          <image href={pictureOf(image.tensor)} width={size.width} height={size.height} preserveAspectRatio="none" />
          {tensor.rows ? (
            <Shapes rows={tensor.rows} format={format} size={size} />
          ) : (
            <Mask tensor={tensor} size={size} />
          )}
        </svg>
      ) : (
        props.children
      )}
      <div class="choices">
        <select
          aria-label={`Draw ${name} on`}
          value={image?.name ?? ''}
          onChange={({ currentTarget }) => choose(currentTarget.value)}
        >
          <option value="">{annotation.kind === 'mask' ? 'The mask alone' : 'As numbers'}</option>
          {annotation.images.map((each) => (
            <option value={each.name}>On {each.name}</option>
          ))}
        </select>
        {image && annotation.kind === 'boxes' && (
          <select
            aria-label={`Format of ${name}`}
            value={format}
            onChange={({ currentTarget }) => setFormat(currentTarget.value as BoxFormat)}
          >
            <option value="ltrb">Corners</option>
            <option value="xywh">x, y, w, h</option>
          </select>
        )}
      </div>
    </>
  );
}
