"""Calls a server through tritonclient's gRPC client. Usage: triton_grpc.py HTTP_HOST:PORT GRPC_HOST:PORT"""

import asyncio
import io
import json
import queue
import sys
import unittest
import urllib.request
from multiprocessing.shared_memory import SharedMemory
from typing import Any

import numpy as np
import tritonclient.grpc as triton
import tritonclient.grpc.aio as triton_aio
from PIL import Image
from tritonclient.grpc import service_pb2
from tritonclient.utils import InferenceServerException, np_to_triton_dtype, serialize_byte_tensor

HTTP, GRPC = sys.argv.pop(1), sys.argv.pop(1)
client = triton.InferenceServerClient(GRPC)


def store(name: str, nodes: list[dict[str, Any]], outputs: dict[str, str], **fields: Any) -> None:
    spec = {
        "batch_size": 8,
        "nodes": [{"id": "x", "op": "external_source"}, *nodes],
        "outputs": [{"name": output, "from": node} for output, node in outputs.items()],
        **fields,
    }
    request = urllib.request.Request(f"http://{HTTP}/v1/pipelines/{name}", json.dumps(spec).encode(), method="PUT")
    urllib.request.urlopen(request).close()


def png(pixels: np.ndarray) -> bytes:
    file = io.BytesIO()
    Image.fromarray(pixels).save(file, "PNG")
    return file.getvalue()


def input_of(array: np.ndarray) -> list[triton.InferInput]:
    tensor = triton.InferInput("x", list(array.shape), np_to_triton_dtype(array.dtype))
    tensor.set_data_from_numpy(array)
    return [tensor]


PIXELS = np.random.default_rng(0).integers(0, 256, (3, 48, 64, 3), np.uint8)
FILES = np.array([png(each) for each in PIXELS], object)


def setUpModule() -> None:
    nodes = [
        {"id": "decode", "op": "decoders.image", "inputs": ["x"]},
        {"id": "cast", "op": "cast", "inputs": ["decode"], "args": {"dtype": "float32"}},
    ]
    store("dali", nodes, {"pixels": "decode", "floats": "cast"})
    store("lenient", nodes, {"pixels": "decode"}, on_error="skip")
    store("echo", [], {"y": "x"})
    store("noise", [{"id": "draw", "op": "random.uniform", "inputs": ["x"]}], {"y": "draw"})


class Client(unittest.TestCase):
    def assert_decoded(self, result: triton.InferResult) -> None:
        np.testing.assert_array_equal(result.as_numpy("pixels"), PIXELS, strict=True)
        np.testing.assert_array_equal(result.as_numpy("floats"), PIXELS.astype(np.float32), strict=True)

    def test_health_and_metadata(self) -> None:
        self.assertTrue(client.is_server_live() and client.is_server_ready() and client.is_model_ready("dali", "1"))
        self.assertFalse(client.is_model_ready("absent") or client.is_model_ready("dali", "2"))
        self.assertIn("system_shared_memory", client.get_server_metadata().extensions)
        metadata = client.get_model_metadata("dali")
        self.assertEqual([(each.name, list(each.shape)) for each in metadata.inputs], [("x", [-1, -1])])
        self.assertEqual([each.datatype for each in metadata.outputs], ["UINT8", "FP32"])
        config = client.get_model_config("dali", as_json=True)["config"]
        self.assertEqual((config["max_batch_size"], config["backend"]), (8, "headrace"))
        self.assertEqual(config["input"], [{"name": "x", "data_type": "TYPE_UINT8", "dims": ["-1"]}])
        self.assertEqual(config["output"][1], {"name": "floats", "data_type": "TYPE_FP32", "dims": ["-1", "-1", "3"]})
        self.assertEqual(config["instance_group"], [{"name": "dali", "count": 1, "kind": "KIND_CPU"}])
        self.assertIn(
            ("dali", "READY"), [(each.name, each.state) for each in client.get_model_repository_index().models]
        )
        client.unload_model("dali")
        client.load_model("dali")
        with self.assertRaisesRegex(InferenceServerException, "config or files"):
            client.load_model("dali", config="{}")

        before = client.get_inference_statistics("dali").model_stats[0]
        client.infer("dali", input_of(FILES))
        after = client.get_inference_statistics("dali").model_stats[0]
        self.assertEqual(after.inference_count - before.inference_count, 3)
        self.assertEqual(after.inference_stats.success.count - before.inference_stats.success.count, 1)
        self.assertGreater(after.inference_stats.compute_infer.ns, before.inference_stats.compute_infer.ns)
        self.assertGreater(len(client.get_inference_statistics().model_stats), 1)

    def test_files_and_compression(self) -> None:
        for algorithm in None, "gzip", "deflate":
            outputs = [triton.InferRequestedOutput("floats"), triton.InferRequestedOutput("pixels")]
            result = client.infer(
                "dali", input_of(FILES), "1", outputs, "é", compression_algorithm=algorithm, priority=1
            )
            self.assert_decoded(result)
            self.assertEqual(result.get_response().id, "é")

    def test_every_datatype(self) -> None:
        for code in "?BbHhIiQqefd":
            array = (np.random.default_rng(1).random((2, 3, 5)) * 100).astype(code)
            np.testing.assert_array_equal(client.infer("echo", input_of(array)).as_numpy("y"), array, strict=True)

    def test_contents(self) -> None:
        fields = {"?": "bool", "h": "int", "q": "int64", "B": "uint", "Q": "uint64", "f": "fp32", "d": "fp64"}
        for code, field in fields.items():
            array = np.arange(6).reshape(2, 3).astype(code)
            request = service_pb2.ModelInferRequest(model_name="echo")
            tensor = request.inputs.add(name="x", datatype=np_to_triton_dtype(array.dtype), shape=array.shape)
            getattr(tensor.contents, f"{field}_contents").extend(array.flatten().tolist())
            self.assertEqual(client._client_stub.ModelInfer(request).raw_output_contents[0], array.tobytes())

    def test_seeds(self) -> None:
        def draw(seed: int | str) -> bytes:
            return client.infer("noise", input_of(PIXELS), parameters={"seed": seed}).as_numpy("y").tobytes()

        self.assertEqual(draw(2**62 + 1), draw(str(2**62 + 1)))
        self.assertNotEqual(draw(2**62 + 1), draw(2**62))

    def test_errors_and_skipped_samples(self) -> None:
        mixed = np.array([FILES[0], b"no image", *FILES[1:]], object)
        with self.assertRaisesRegex(InferenceServerException, "INVALID_ARGUMENT.*sample 1"):
            client.infer("dali", input_of(mixed))
        with self.assertRaisesRegex(InferenceServerException, 'NOT_FOUND.*Did you mean "dali"'):
            client.infer("dalii", input_of(FILES))
        with self.assertRaisesRegex(InferenceServerException, "RESOURCE_EXHAUSTED.*HEADRACE_MAX_FRAME_BYTES"):
            client.infer("echo", input_of(np.zeros((1, 64 << 20), np.uint8)))
        result = client.infer("lenient", input_of(mixed))
        np.testing.assert_array_equal(result.as_numpy("pixels"), PIXELS)
        self.assertEqual(json.loads(result.get_response().parameters["errors"].string_param)[0]["index"], 1)

    def test_stream(self) -> None:
        answers: queue.Queue[Any] = queue.Queue()
        client.start_stream(lambda result, error: answers.put(error or result))
        self.addCleanup(client.stop_stream)
        for index in range(50):
            files = np.array([b"no image"], object) if index == 7 else FILES
            client.async_stream_infer("dali", input_of(files), request_id=str(index), enable_empty_final_response=True)
        for index in range(50):
            answer = answers.get(timeout=60)
            if index == 7:
                self.assertIn("sample 0", answer.message())
                continue
            self.assert_decoded(answer)
            self.assertEqual(answer.get_response().id, str(index))
            self.assertTrue(answer.get_response().parameters["triton_final_response"].bool_param)

    def test_calls_at_once_of_which_some_are_cancelled(self) -> None:
        large = np.random.default_rng(2).integers(0, 256, (1, 6 << 20), np.uint8)

        async def calls() -> None:
            async with triton_aio.InferenceServerClient(GRPC) as other:
                tasks = [asyncio.create_task(other.infer("echo", input_of(large))) for _ in range(12)]
                np.testing.assert_array_equal((await tasks[0]).as_numpy("y"), large)
                for task in tasks[1::2]:
                    task.cancel()
                for task in tasks[::2]:
                    np.testing.assert_array_equal((await task).as_numpy("y"), large)

        asyncio.run(calls())

    def test_system_shared_memory(self) -> None:
        client.unregister_system_shared_memory()
        client.unregister_cuda_shared_memory()
        files = serialize_byte_tensor(FILES).item()
        memory = SharedMemory(create=True, size=PIXELS.size + len(files))
        self.addCleanup(memory.unlink)
        memory.buf[PIXELS.size :] = files
        client.register_system_shared_memory("input", f"/{memory.name}", len(files), offset=PIXELS.size)
        client.register_system_shared_memory("output", f"/{memory.name}", PIXELS.size)
        status = client.get_system_shared_memory_status("input").regions["input"]
        self.assertEqual((status.key, status.offset, status.byte_size), (f"/{memory.name}", PIXELS.size, len(files)))

        tensor = triton.InferInput("x", [3, 1], "BYTES")
        tensor.set_shared_memory("input", len(files))
        outputs = [triton.InferRequestedOutput("pixels"), triton.InferRequestedOutput("floats")]
        outputs[0].set_shared_memory("output", PIXELS.size)
        result = client.infer("dali", [tensor], outputs=outputs)
        self.assertTrue(bytes(memory.buf[: PIXELS.size]) == PIXELS.tobytes())
        np.testing.assert_array_equal(result.as_numpy("floats"), PIXELS)
        client.unregister_system_shared_memory("input")
        self.assertEqual(list(client.get_system_shared_memory_status().regions), ["output"])
        self.assertEqual(len(client.get_cuda_shared_memory_status().regions), 0)


unittest.main()
