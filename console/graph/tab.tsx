import { useEffect, useMemo, useRef, useState } from 'preact/hooks';
import type { Pipeline, Stats } from '#client';
import { percent, sum } from '../kit/format.js';
import { Device, Meter, useWidth } from '../kit/parts.js';
import { pipelineLink, replaceRoute } from '../kit/route.js';
import { isLiveInput } from '../kit/spec.js';
import { Inspector } from './inspector.js';
import { arrange, labelOf, type Place } from './layout.js';
import { type Box, modelOf } from './model.js';

const at = ({ x, y, width, height }: Place) => ({
  left: `${x - width / 2}px`,
  top: `${y - height / 2}px`,
  width: `${width}px`,
  height: `${height}px`,
});

function BoxFace({ box: { name, node, device, fused }, share }: { box: Box; share?: number }) {
  if (!node) return <b>{name}</b>;
  const ownShare = device && fused === undefined && !isLiveInput(node) ? share : undefined;
  return (
    <>
      <b>{name}</b>
      <small>{ownShare !== undefined && percent(ownShare)}</small>
      {device ? <Device name={device} /> : <small>unused</small>}
      <code>{node.op}</code>
      {ownShare !== undefined && <Meter shares={[ownShare]} />}
    </>
  );
}

export function GraphTab({ pipeline, stats, selected }: { pipeline: Pipeline; stats: Stats; selected: string | null }) {
  const { size, boxes, groups, edges } = useMemo(() => arrange(modelOf(pipeline)), [pipeline]);
  const [frame, width] = useWidth();
  const details = useRef<HTMLDivElement>(null);
  const [isEnlarged, setEnlarged] = useState(false);
  const scale = isEnlarged ? 1 : Math.min(1, width / size.width || 1);
  const total = sum(stats.stages.map(({ seconds }) => seconds));
  const shareOf = (steps: number[]) =>
    total ? sum(steps.map((step) => stats.stages[step]?.seconds ?? 0)) / total : undefined;
  const current = (boxes.find(({ box }) => box.key === selected) ?? boxes[0])?.box;

  const chosenX = boxes.find(({ box }) => box === current)?.place.x ?? 0;
  useEffect(() => frame.current?.scrollTo({ left: chosenX * scale - width / 2 }), [chosenX, width, scale]);

  // Choosing a node is no step for the back button.
  const choose = (event: MouseEvent, link: string) => {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    replaceRoute(link);
    details.current?.scrollIntoView({ block: 'nearest' });
  };
  return (
    <div class="split graph-view">
      <section class="card" aria-label="Graph">
        <div class="graph-frame" ref={frame}>
          <div class="graph" style={{ width: `${size.width}px`, height: `${size.height}px`, zoom: scale }}>
            {groups.map(({ step, place }) => (
              <div class="fused" style={at(place)}>
                <span>fused{total > 0 && ` ${percent(shareOf([step]) ?? 0)}`}</span>
              </div>
            ))}
            <svg width={size.width} height={size.height} aria-hidden="true">
              <marker id="arrow" viewBox="0 0 8 8" refX="8" refY="4" markerWidth="5" markerHeight="5" orient="90">
                <path d="M0 0 8 4 0 8z" />
              </marker>
              {edges.map(({ link, path }) => (
                <path
                  d={path}
                  class={link.transfer ? 'transfer' : link.argument && 'argument'}
                  marker-end="url(#arrow)"
                />
              ))}
            </svg>
            {edges
              .filter(({ link }) => labelOf(link))
              .map(({ link, label }) => (
                <code class={link.transfer ? 'label transfer' : 'label'} style={at(label)}>
                  {labelOf(link)}
                </code>
              ))}
            {boxes.map(({ box, place }) => {
              const link = pipelineLink(pipeline.name, '', { node: box.key });
              return (
                <a
                  key={box.key}
                  class={box.node ? `box ${box.device ?? 'unused'}` : 'box output'}
                  style={at(place)}
                  href={link}
                  title={`${box.name} (${box.node?.op ?? 'output'})`}
                  aria-current={box === current}
                  onClick={(event) => choose(event, link)}
                >
                  <BoxFace box={box} share={shareOf(box.steps)} />
                </a>
              );
            })}
          </div>
        </div>
        <ul class="legend">
          <li>
            <i class="edge" /> input
          </li>
          <li>
            <i class="edge dashed" /> argument
          </li>
          <li>
            <i class="transfer" /> transfer
          </li>
          <li class="grow">{total > 0 ? '% of the working time' : 'Shares of time show after a first call'}</li>
          {size.width > width && (
            <li>
              <button onClick={() => setEnlarged(!isEnlarged)}>{isEnlarged ? 'Fit' : 'Actual size'}</button>
            </li>
          )}
        </ul>
      </section>
      <div class="inspector" ref={details}>
        {current && <Inspector pipeline={pipeline} stats={stats} box={current} total={total} />}
      </div>
    </div>
  );
}
