"""Divides a pipeline's graph between this process, which runs its Python, and the server, which runs the rest."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeAlias

from ._python import Declared, Function, Source
from ._sharding import readers_of

Json: TypeAlias = dict[str, Any]

#: Their result for a sample depends on the others of its batch.
_OVER_BATCH = ("pad", "permute_batch", "batch_permutation", "multi_paste")


@dataclass
class Definition:
    """A spec in which Python code has nodes too."""

    spec: Mapping[str, Any]
    #: By the ids of their nodes.
    python: Mapping[str, Source | Function] = field(default_factory=dict)
    label: str = "pipeline"
    #: The outputs that DALI would leave on the CPU, if the script places its operators as DALI's do.
    on_cpu: Collection[str] = ()
    #: For each output.
    declared: Sequence[Declared] = ()


def reference_to(id: str, output: int) -> str:
    return f"{id}:{output}" if output else id


def node_of(reference: str) -> str:
    return reference.partition(":")[0]


def name_of(reference: str) -> str:
    """Under which a value crosses between this process and the server. A name cannot have a colon."""
    return reference.replace(":", "#")


def _reads(nodes: Iterable[Json]) -> list[str]:
    references: list[str] = []
    for node in nodes:
        references += [each for each in node.get("inputs", ()) if isinstance(each, str)]
        references += [each["from"] for each in node.get("args", {}).values() if _is_per_sample(each)]
    return list(dict.fromkeys(references))


def _is_per_sample(argument: Any) -> bool:
    return isinstance(argument, Mapping) and argument.keys() == {"from"}


class Program:
    """A step has up to four parts, in this order: `reading`, `before`, `calling` and `after`.

    The server runs the first and the third. It cannot have both readers and inputs in one pipeline, so where the script
    feeds operators beside a reader, the reader's samples come here and go back with those batches.
    """

    def __init__(self, definition: Definition) -> None:
        self.definition, self.spec = definition, definition.spec
        self._nodes: dict[str, Json] = {node["id"]: node for node in self.spec["nodes"]}
        #: The inputs without a source.
        self.fed = {
            id: node for id, node in self._nodes.items() if node["op"] == "external_source" and id not in self.python
        }
        local = self.fed.keys() | self.python.keys()
        remote = [node for id, node in self._nodes.items() if id not in local]
        functions = [self._nodes[id] for id, each in self.python.items() if isinstance(each, Function)]
        self.after = [node for node in functions if not self._upstream([node]) <= local]
        self.before = [node for node in functions if node not in self.after]
        self._refuse_middle(remote)

        readers = self._upstream(readers_of(self.spec))
        if readers & local:
            raise TypeError("A reader cannot take an argument from Python. Apply `fn.slice` to its output instead.")
        is_fed = any(node_of(each) in local for each in _reads(remote))
        self.reading = [node for node in remote if readers and (node["id"] in readers or not is_fed)]
        self.calling = [node for node in remote if not readers or (node["id"] not in readers and is_fed)]
        has_inputs = len(local) > len(functions) or bool(self.before)
        if readers and has_inputs and self.spec.get("on_error") == "skip":
            raise ValueError("With on_error='skip', a reader's samples could not stay paired with those from Python.")

        last = {node["id"] for node in self.calling or self.reading}
        #: What the call takes from this process.
        self.sent = [each for each in _reads(self.calling) if node_of(each) not in last]
        #: The outputs that the server's last part gives as they are.
        self.direct = [output for output in self.spec["outputs"] if node_of(output["from"]) in last]
        wanted = [*_reads([*self.calling, *self.after]), *(output["from"] for output in self.spec["outputs"])]
        #: What this process takes from `reading` for the call's sake, and from the last part for its functions.
        self.passed = list(dict.fromkeys(each for each in wanted if self.calling and node_of(each) in readers))
        self.fetched = [each for each in _reads(self.after) if node_of(each) in last]

    @property
    def python(self) -> Mapping[str, Source | Function]:
        return self.definition.python

    @property
    def is_per_sample(self) -> bool:
        """Whether samples of two of the reader's batches can make one batch."""
        over_batch = any(node["op"] in _OVER_BATCH or node.get("args", {}).get("batch") for node in self.reading)
        return not over_batch and (bool(self.calling) or not any(output.get("concat") for output in self.direct))

    def reading_spec(self, ragged: Collection[str]) -> Mapping[str, Any]:
        outputs = _lists_of(self.passed) if self.calling else self._last_outputs(ragged)
        is_whole = not self.python and not self.fed and outputs == self.spec["outputs"]
        return self.spec if is_whole else self._spec_of(self.reading, outputs)

    def calling_spec(self, ragged: Collection[str], layouts: Mapping[str, str]) -> Json:
        def input_for(reference: str) -> Json:
            args = {**self.fed.get(reference, {}).get("args", {}), "repeat_last": None}
            args["layout"] = layouts.get(reference) or args.get("layout")
            given = {key: value for key, value in args.items() if value is not None}
            return {"id": name_of(reference), "op": "external_source", "args": given}

        def renamed(value: Any) -> Any:
            return name_of(value) if isinstance(value, str) and value in self.sent else value

        def reading_inputs(node: Json) -> Json:
            args = node.get("args", {})
            args = {
                key: {"from": renamed(each["from"])} if _is_per_sample(each) else each for key, each in args.items()
            }
            return {**node, "inputs": [renamed(each) for each in node.get("inputs", ())], "args": args}

        nodes = [*map(input_for, self.sent), *map(reading_inputs, self.calling)]
        return self._spec_of(nodes, self._last_outputs(ragged))

    def _last_outputs(self, ragged: Collection[str]) -> list[Json]:
        direct = [
            {"name": each["name"], "from": each["from"], "ragged": True} if each["name"] in ragged else each
            for each in self.direct
        ]
        return direct + _lists_of(self.fetched)

    def _spec_of(self, nodes: Sequence[Json], outputs: Sequence[Json]) -> Json:
        """The pipeline's own name stays with its whole spec."""
        fields = {key: value for key, value in self.spec.items() if key != "name"}
        return {**fields, "nodes": list(nodes), "outputs": list(outputs)}

    def _upstream(self, nodes: Sequence[Json]) -> set[str]:
        """Their own ids too."""
        found, waiting = set(), [node["id"] for node in nodes]
        while waiting:
            if (id := waiting.pop()) not in found and id in self._nodes:
                found.add(id)
                waiting += map(node_of, _reads([self._nodes[id]]))
        return found

    def _refuse_middle(self, remote: Sequence[Json]) -> None:
        after = {node["id"] for node in self.after}
        for node in remote:
            for id in after.intersection(map(node_of, _reads([node]))):
                python = self.python[id]
                name = getattr(isinstance(python, Function) and python.function, "__name__", id)
                raise TypeError(
                    f"The Python function {name!r} is in the middle of the graph: it reads from an operator, "
                    f"and {node['op']} reads from it. Python runs only at the graph's ends. Do the later steps inside "
                    "the function, write it with operators, or make two pipelines."
                )


def value_name(reference: str) -> str:
    """Of the server's output that carries a value to this process. It must differ from the user's names."""
    return f"#{name_of(reference)}"


def _lists_of(references: Iterable[str]) -> list[Json]:
    return [{"name": value_name(each), "from": each, "ragged": True} for each in references]
