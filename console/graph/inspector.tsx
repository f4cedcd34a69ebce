import type { ComponentChildren } from 'preact';
import type { Pipeline, Stats } from '#client';
import { duration, inlineJson, percent } from '../kit/format.js';
import { useLoad } from '../kit/load.js';
import { Card, Device, withCode } from '../kit/parts.js';
import { pipelineLink } from '../kit/route.js';
import { isLiveInput, ownerOf, referenceIn } from '../kit/spec.js';
import type { Box } from './model.js';

type Fact = [name: string, value: ComponentChildren, explanation?: string];

const Facts = ({ title, facts }: { title: string; facts: Fact[] }) =>
  facts.length === 0 ? null : (
    <>
      <h3>{title}</h3>
      <dl>{facts.map(([name, value, explanation]) => [<dt title={explanation}>{name}</dt>, <dd>{value}</dd>])}</dl>
    </>
  );

export function Inspector({
  pipeline,
  stats,
  box,
  total,
}: {
  pipeline: Pipeline;
  stats: Stats;
  box: Box;
  total: number;
}) {
  const { node, name, device } = box;
  const { data } = useLoad((client, call) => client.operators(call), []);
  const operator = data?.operators.find((each) => each.name === node?.op);
  const output = node ? undefined : pipeline.outputs.find((each) => each.name === name);

  const shown = (value: unknown, reference = referenceIn(value)) =>
    reference === undefined ? (
      <code>{inlineJson(value)}</code>
    ) : (
      <a href={pipelineLink(pipeline.name, '', { node: ownerOf(reference) })}>{reference}</a>
    );
  const inputs = (node?.inputs ?? [output?.from ?? []].flat()).map((input, index): Fact => [
    String(index),
    shown(input, typeof input === 'string' ? input : undefined),
  ]);
  const args = Object.entries(node?.args ?? {}).map(([key, value]): Fact => [
    key,
    shown(value),
    operator?.args.find((each) => each.name === key)?.doc,
  ]);
  const steps = box.steps
    .flatMap((position) => stats.stages[position] ?? [])
    .map(({ op, nodes, seconds }): Fact => {
      const time =
        total > 0 ? `${percent(seconds / total)}, ${duration(seconds / (stats.samples || 1))} a sample` : 'No call yet';
      return nodes.length > 1 ? ['fused', `${time}, for ${nodes.join(' + ')} in one pass`] : [op, time];
    });

  return (
    <Card title={name} aside={device && <Device name={device} />}>
      {node ? (
        <div class="about">
          <a href={`#/operators/${node.op}`}>
            <code>{node.op}</code>
          </a>
          <p>{withCode(operator?.doc ?? '')}</p>
          {!device && <p>No output needs this node, so it never runs.</p>}
        </div>
      ) : (
        <p class="about">
          An output of the pipeline, {output?.ragged ? 'with a tensor for each sample' : 'stacked as one tensor'}.
        </p>
      )}
      <Facts title="Inputs" facts={inputs} />
      <Facts title="Arguments" facts={args} />
      <Facts title="Time" facts={node && isLiveInput(node) ? [['decoding', 'Not timed']] : steps} />
    </Card>
  );
}
