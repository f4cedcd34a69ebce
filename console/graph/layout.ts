import { Graph, layout } from '@dagrejs/dagre';
import type { Box, Link } from './model.js';

const NODE = { width: 204, height: 52 };
const OUTPUT = { width: 148, height: 30 };
const LABEL = { characterWidth: 6.8, padding: 14, height: 18 };

/** By its centre. */
export interface Place {
  x: number;
  y: number;
  width: number;
  height: number;
}

type Point = Pick<Place, 'x' | 'y'>;

export const labelOf = ({ argument, output, transfer }: Link) =>
  [output > 0 && `:${output}`, argument, transfer].filter(Boolean).join(' ');

/** Leaves and arrives upright, through the point where the label is. */
function pathThrough(points: Point[]): string {
  return points
    .map(({ x, y }, index) => {
      const before = points[index - 1];
      return before ? `C${before.x},${(before.y + y) / 2} ${x},${(before.y + y) / 2} ${x},${y}` : `M${x},${y}`;
    })
    .join('');
}

export function arrange({ boxes, links }: { boxes: Box[]; links: Link[] }) {
  const graph = new Graph({ compound: true, multigraph: true });
  graph.setGraph({ nodesep: 24, edgesep: 16, ranksep: 34, marginx: 12, marginy: 12 });
  // By number, since the library keeps nodes as properties, and a user may name one "constructor".
  const ids = new Map(boxes.map(({ key }, index) => [key, `box ${index}`]));
  const idOf = (key: string) => ids.get(key) ?? '';
  const groups = [...new Set(boxes.flatMap(({ fused }) => fused ?? []))];
  for (const step of groups) graph.setNode(`step ${step}`, {});
  for (const { key, node, fused } of boxes) {
    graph.setNode(idOf(key), { ...(node ? NODE : OUTPUT) });
    if (fused !== undefined) graph.setParent(idOf(key), `step ${fused}`);
  }
  for (const [index, link] of links.entries()) {
    const { length } = labelOf(link);
    const width = length && length * LABEL.characterWidth + LABEL.padding;
    const label = { width, height: length && LABEL.height, labelpos: 'c', weight: link.argument ? 1 : 4 };
    graph.setEdge(idOf(link.from), idOf(link.to), label, `link ${index}`);
  }
  layout(graph);

  const placeOf = (id: string) => graph.node(id) as Place;
  const edges = links.map((link, index) => {
    const [from, to] = [placeOf(idOf(link.from)), placeOf(idOf(link.to))];
    const edge = graph.edge(idOf(link.from), idOf(link.to), `link ${index}`) as Place & { points: Point[] };
    const between = edge.points.slice(1, -1);
    const port = ({ x, y, width, height }: Place, side: 1 | -1, toward?: Point) => ({
      x: x + Math.max(-0.4 * width, Math.min(0.4 * width, ((toward?.x ?? x) - x) / 3)),
      y: y + (side * height) / 2,
    });
    const path = pathThrough([port(from, 1, between[0]), ...between, port(to, -1, between.at(-1))]);
    return { link, path, label: edge };
  });
  return {
    size: graph.graph() as Pick<Place, 'width' | 'height'>,
    boxes: boxes.map((box) => ({ box, place: placeOf(idOf(box.key)) })),
    groups: groups.map((step) => ({ step, place: placeOf(`step ${step}`) })),
    edges,
  };
}
