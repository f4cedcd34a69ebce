// The Python client's `fn` and `math`: a function for each operator, with its arguments' types and meaning.
import type { ArgumentSchema, OperatorSchema } from '../addon/types.js';
import { formerNames } from '../importers/dali/names.js';
import { spellings } from '../spec/arguments.js';

const header = (doc: string, imports: string) => `"""${doc}"""
# Written by "npm run generate". Do not edit.
# ruff: noqa
# fmt: off

from __future__ import annotations

${imports}`;

const FN_IMPORTS = `from collections.abc import Mapping as _Mapping, Sequence as _Sequence
from os import PathLike as _PathLike
from typing import Any as _Any, Literal as _Literal, TypeAlias as _TypeAlias, cast as _cast

from numpy.typing import ArrayLike as _ArrayLike

from ._graph import Input as _Input, Node as _Node, call as _call, formerly as _formerly, takes_lists as _takes_lists
from ._python import dl_tensor_python_function as dl_tensor_python_function, external_source as external_source, python_function as python_function

_Text: _TypeAlias = "str | _PathLike[str]"`;

const MATH_IMPORTS = `from typing import cast as _cast

from ._graph import Input as _Input, Node as _Node, call as _call, takes_lists as _takes_lists`;

/** Beyond this, inputs are a list. */
const NAMED_INPUTS = 3;
/** DALI's gives the frames alone; `Node.output` reaches the rest. */
const FIRST_OUTPUT_ONLY = ['decoders.video', 'experimental.inputs.video'];

/** Arguments that DALI has renamed, or with `None` has left without effect, and the operators that had them. */
const FORMER_ARGUMENTS: [RegExp, string][] = [
  [/^(crop|crop_mirror_normalize|lookup_table|rotate|slice|warp_affine)$/, 'output_dtype="dtype"'],
  [/^(crop|crop_mirror_normalize|resize|slice)$/, 'image_type=None'],
  [/^(peek_image_shape|shapes)$/, 'type="dtype"'],
  [/^decoders\.image/, 'split_stages=None, use_chunk_allocator=None'],
  [
    /^readers\.coco$/,
    'save_img_ids="image_ids", meta_files_path="preprocessed_annotations", dump_meta_files="save_preprocessed_annotations"',
  ],
];

function typeOf(argument: ArgumentSchema): string {
  const { type, list, perSample, support } = argument;
  if (support !== 'supported') return 'object';
  const words = spellings(argument).map((word) => JSON.stringify(word));
  const isDtype = words.includes('"float32"');
  const scalar = {
    bool: 'bool | int',
    int: 'int',
    float: 'float',
    string: '_Text',
    object: '_Mapping[str, _Any]',
    enum: isDtype ? 'object' : `_Literal[${words.join(', ')}]`,
  }[type];
  const several = type === 'int' || type === 'float' ? '_ArrayLike' : `_Sequence[${scalar}]`;
  return [scalar, ...(list ? [several] : []), ...(perSample ? ['_Node'] : [])].join(' | ');
}

function parameters({ minInputs, maxInputs, args }: OperatorSchema): string {
  const count = maxInputs > NAMED_INPUTS ? minInputs : maxInputs;
  const inputs = Array.from({ length: count }, (_, index) =>
    index < minInputs ? `_input${index}: _Input` : `_input${index}: _Input | None = None`,
  );
  const keywords = args
    .filter(({ name }) => name !== 'name')
    .map(
      (each) =>
        `${each.name}: ${typeOf(each)}${each.required ? '' : each.support === 'supported' ? ' | None = None' : ' = None'}`,
    );
  return [
    ...(count > 0 ? [...inputs, '/'] : []),
    count < maxInputs ? '*_more: _Input' : '*',
    ...keywords,
    'name: str | None = None',
    'device: str | None = None',
  ].join(', ');
}

function docstring({ doc, args }: OperatorSchema): string[] {
  const described = args
    .filter(({ support }) => support === 'supported')
    .map(
      ({ name, doc, default: fallback }) =>
        `${name}: ${doc}${fallback === undefined ? '' : ` Default: ${JSON.stringify(fallback)}.`}`,
    );
  const lines = [doc, ...(described.length > 0 ? ['', ...described] : [])];
  return `"""${lines.join('\n').replaceAll('\\', '\\\\').replaceAll('"""', '\\"\\"\\"')}\n"""`.split('\n');
}

function definition(operator: OperatorSchema): string[] {
  const { name, outputsFrom, optionalOutputs = [] } = operator;
  const outputs = FIRST_OUTPUT_ONLY.includes(name) ? 1 : operator.outputs;
  const isCountedThere = outputsFrom !== undefined || name.includes('readers.video');
  // Nearly every `resize` gives one node, which type checkers should know.
  const varies = isCountedThere || (optionalOutputs.length > 0 && name !== 'resize');
  const more = optionalOutputs.map((output) => {
    if ('input' in output) return `(_input${output.input} is not None)`;
    if (operator.args.find((each) => each.name === output.arg)?.default === true)
      return `(${output.arg} in (None, True))`;
    return output.unless === undefined ? `bool(${output.arg})` : `(${output.arg} != "${output.unless}")`;
  });
  const type = varies ? '_Any' : outputs === 1 ? '_Node' : `tuple[${Array<string>(outputs).fill('_Node').join(', ')}]`;
  const call = `_call("${name}", locals(), ${isCountedThere ? 'None' : [outputs, ...more].join(' + ')})`;
  const former = FORMER_ARGUMENTS.flatMap(([operators, args]) => (operators.test(name) ? args : []));
  return [
    ...(operator.maxInputs > 0 ? ['@_takes_lists'] : []),
    ...(former.length > 0 ? [`@_formerly(${former.join(', ')})`] : []),
    `def ${name.split('.').at(-1)}(${parameters(operator)}) -> ${type}:`,
    ...indented([...docstring(operator), `return ${varies ? call : `_cast("${type}", ${call})`}`]),
  ];
}

const indented = (lines: string[]) => lines.map((line) => line && `    ${line}`);

export function pythonBuilder(all: readonly OperatorSchema[]): Record<'fn' | 'math', string> {
  // That one also takes Python code, so the client has its own.
  const operators = all.filter(({ name }) => name !== 'external_source');
  const aliases = formerNames().flatMap(([former, name]) =>
    all.some((each) => each.name === name) ? `${former} = ${name}` : [],
  );
  const familyOf = ({ name }: OperatorSchema) => name.split('.').slice(0, -1).join('.');
  const definitionsIn = (family: string) => operators.filter((each) => familyOf(each) === family).map(definition);
  const familiesIn = (prefix: string) => {
    const rests = operators.map(familyOf).filter((family) => family && family.startsWith(prefix));
    return [...new Set(rests.map((family) => family.slice(prefix.length).replace(/\..*/, '')))];
  };
  const classOf = (prefix: string, name: string): string[] => [
    `class ${name}:`,
    ...indented([
      // DALI has two sets of decoders, and one serves for both here.
      ...(name === 'experimental' ? ['decoders = decoders'] : []),
      ...definitionsIn(prefix + name).flatMap((lines) => ['@staticmethod', ...lines]),
      ...familiesIn(`${prefix}${name}.`).flatMap((inner) => classOf(`${prefix}${name}.`, inner)),
    ]),
  ];
  const classes = familiesIn('')
    .filter((name) => name !== 'math')
    .map((name) => classOf('', name));
  const file = (top: string, blocks: string[][]) =>
    `${[top, ...blocks.map((lines) => lines.join('\n'))].join('\n\n')}\n`;
  return {
    fn: file(header("The operators, under the names of DALI's `fn`.", FN_IMPORTS), [
      ...definitionsIn(''),
      ...classes,
      ["# DALI's deprecated names.", ...aliases],
    ]),
    math: file(
      header("Functions of each element, under the names of DALI's `math`.", MATH_IMPORTS),
      definitionsIn('math'),
    ),
  };
}
