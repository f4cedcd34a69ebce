import type { OperatorSchema } from '../addon/types.js';
import { catalogue } from '../errors.js';
import type { OpenApiDocument, Operation } from './openapi.js';
import { ARGUMENT_COLUMNS, describeOperator } from './operator-text.js';

const STYLE = `
:root { color-scheme: light dark; font: 16px/1.5 system-ui, sans-serif; }
body { max-width: 60rem; margin: 0 auto; padding: 1rem 1.25rem 4rem; }
h2 { margin-top: 2.5rem; border-bottom: 1px solid #8886; }
h3 { margin: 1.75rem 0 0.25rem; font-family: ui-monospace, monospace; font-size: 1rem; overflow-wrap: anywhere; }
p { margin: 0.4rem 0; }
code, pre { font: 0.875rem ui-monospace, monospace; background: #8882; border-radius: 4px; padding: 0.1rem 0.25rem; }
pre { padding: 0.75rem; overflow-x: auto; }
table { display: block; overflow-x: auto; border-collapse: collapse; font-size: 0.9rem; }
th, td { padding: 0.3rem 1rem 0.3rem 0; border-bottom: 1px solid #8883; text-align: left; vertical-align: top; }`;

const escape = (text: string) => text.replace(/[&<>"]/g, (character) => `&#${character.charCodeAt(0)};`);
const inline = (text: string) => escape(text).replace(/`([^`]+)`/g, '<code>$1</code>');
const paragraphs = (texts: string[]) => texts.map((text) => `<p>${inline(text)}</p>`).join('');

function table(columns: string[], rows: string[][]): string {
  const row = (tag: string, cells: string[]) =>
    `<tr>${cells.map((c) => `<${tag}>${inline(c)}</${tag}>`).join('')}</tr>`;
  return rows.length === 0
    ? ''
    : `<table>${row('th', columns)}${rows.map((cells) => row('td', cells)).join('')}</table>`;
}

function routeSection(path: string, method: string, operation: Operation): string {
  const { summary, description = '', parameters = [], requestBody, responses } = operation;
  const types = (content = {}) =>
    Object.keys(content)
      .map((type) => `\`${type}\``)
      .join(', ');
  const rows = [
    ...parameters.map((parameter) => [`\`${parameter.name}\` in the ${parameter.in}`, parameter.description ?? '']),
    ...(requestBody ? [['Body', types(requestBody.content)]] : []),
    ...Object.entries(responses)
      .filter(([status]) => status !== 'default')
      .map(([status, { content }]) => [`Answer ${status}`, types(content)]),
  ];
  const heading = `<h3>${method.toUpperCase()} ${escape(path)}</h3>`;
  return heading + paragraphs([`${summary}. ${description}`]) + table([], rows);
}

function operatorSection(operator: OperatorSchema): string {
  const text = describeOperator(operator);
  const heading = `<h3 id="${escape(operator.name)}">${escape(operator.name)}</h3>`;
  return heading + paragraphs(text.paragraphs) + table(ARGUMENT_COLUMNS, text.rows) + paragraphs(text.notes);
}

/** One page with no script and no outside resource, so that it also works on a closed network. */
export function docsPage({ info, paths }: OpenApiDocument, operators: readonly OperatorSchema[]): string {
  const routes = Object.entries(paths).flatMap(([path, methods]) =>
    Object.entries(methods).map(([method, operation]) => routeSection(path, method, operation)),
  );
  const index = operators.map(({ name }) => `<a href="#${escape(name)}">${escape(name)}</a>`);
  const errors = Object.entries(catalogue).map(([code, { status, title }]) => [`\`${code}\``, String(status), title]);
  return `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Headrace reference</title>
<style>${STYLE}</style>
<h1>Headrace ${escape(info.version)}</h1>
<p>${escape(info.description)}</p>
<nav><a href="#routes">Routes</a> · <a href="#operators">Operators</a> · <a href="#errors">Errors</a> ·
<a href="openapi.json">openapi.json</a></nav>
<pre>curl --data-binary @photo.jpg localhost:8000/v1/pipelines/classify/run -o out.safetensors</pre>
<h2 id="routes">Routes</h2>${routes.join('\n')}
<h2 id="operators">Operators</h2><p>${index.join(' · ')}</p>${operators.map(operatorSection).join('\n')}
<h2 id="errors">Errors</h2>${table(['Code', 'Status', 'Meaning'], errors)}
</html>`;
}
