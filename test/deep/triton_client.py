"""Calls a server through tritonclient, as clients of Triton's DALI back end do. Usage: triton_client.py HOST:PORT"""

import io
import json
import sys
import unittest
import urllib.request
from multiprocessing.shared_memory import SharedMemory
from typing import Any

import numpy as np
import tritonclient.http as triton
from PIL import Image
from tritonclient.utils import InferenceServerException, np_to_triton_dtype, serialize_byte_tensor

URL = sys.argv.pop(1)
INPUT, PIXELS, SCALED = "DALI_INPUT_0", "DALI_OUTPUT_0", "DALI_OUTPUT_1"
SHAPE = (3, 48, 64, 3)
client = triton.InferenceServerClient(url=URL, concurrency=4)


def store(name: str, nodes: list[dict[str, Any]], outputs: dict[str, str], **fields: Any) -> None:
    spec = {
        "batch_size": 8,
        "nodes": [{"id": INPUT, "op": "external_source"}, *nodes],
        "outputs": [{"name": output, "from": node} for output, node in outputs.items()],
        **fields,
    }
    request = urllib.request.Request(f"http://{URL}/v1/pipelines/{name}", json.dumps(spec).encode(), method="PUT")
    urllib.request.urlopen(request).close()


def jpeg(quality: int) -> bytes:
    file = io.BytesIO()
    Image.fromarray(np.random.default_rng(quality).integers(0, 256, SHAPE[1:], np.uint8)).save(
        file, "JPEG", quality=quality
    )
    return file.getvalue()


def input_of(array: np.ndarray, binary: bool = True) -> list[triton.InferInput]:
    tensor = triton.InferInput(INPUT, list(array.shape), np_to_triton_dtype(array.dtype))
    tensor.set_data_from_numpy(array, binary_data=binary)
    return [tensor]


FILES = [jpeg(quality) for quality in (30, 95, 60)]
PADDED = np.stack([np.frombuffer(file.ljust(max(map(len, FILES)), b"\0"), np.uint8) for file in FILES])
DECODED = np.stack([np.asarray(Image.open(io.BytesIO(file))) for file in FILES])


def setUpModule() -> None:
    nodes = [
        {"id": "decode", "op": "decoders.image", "inputs": [INPUT]},
        {"id": "cast", "op": "cast", "inputs": ["decode"], "args": {"dtype": "float32"}},
    ]
    store("dali", nodes, {PIXELS: "decode", SCALED: "cast"})
    store("lenient", nodes, {PIXELS: "decode", SCALED: "cast"}, on_error="skip")
    store("echo", [], {PIXELS: INPUT})


class Client(unittest.TestCase):
    def assert_decoded(self, result: triton.InferResult) -> None:
        np.testing.assert_array_equal(result.as_numpy(PIXELS), DECODED, strict=True)
        np.testing.assert_array_equal(result.as_numpy(SCALED), DECODED.astype(np.float32), strict=True)

    def test_health_and_metadata(self) -> None:
        self.assertTrue(client.is_server_live() and client.is_server_ready() and client.is_model_ready("dali", "1"))
        self.assertFalse(client.is_model_ready("absent") or client.is_model_ready("dali", "2"))
        self.assertIn("system_shared_memory", client.get_server_metadata()["extensions"])
        outputs = client.get_model_metadata("dali")["outputs"]
        self.assertEqual([output["datatype"] for output in outputs], ["UINT8", "FP32"])
        self.assertEqual(client.get_model_config("dali")["max_batch_size"], 8)
        self.assertIn("dali", [model["name"] for model in client.get_model_repository_index()])
        client.unload_model("dali")
        client.load_model("dali")

        def count() -> int:
            return client.get_inference_statistics("dali")["model_stats"][0]["inference_count"]

        before = count()
        client.infer("dali", input_of(PADDED))
        self.assertEqual(count() - before, 3)

    def test_files_in_every_form(self) -> None:
        for files, binary in (PADDED, True), (PADDED, False), (np.array(FILES, object).reshape(-1, 1), True):
            outputs = [triton.InferRequestedOutput(SCALED, binary), triton.InferRequestedOutput(PIXELS)]
            result = client.infer("dali", input_of(files, binary), "1", outputs, request_id="é", priority=1, timeout=9)
            self.assert_decoded(result)
            self.assertEqual(result.get_response()["id"], "é")

    def test_compression_and_calls_at_once(self) -> None:
        calls = [
            client.async_infer(
                "dali", input_of(PADDED), request_compression_algorithm=sent, response_compression_algorithm=asked
            )
            for sent in (None, "gzip", "deflate")
            for asked in (None, "gzip", "deflate")
        ]
        for call in calls:
            self.assert_decoded(call.get_result())

    def test_every_datatype(self) -> None:
        for code in "?BbHhIiQqefd":
            array = (np.random.default_rng(1).random((2, 3, 5)) * 100).astype(code)
            for sent, asked in (True, False), (False, True):
                outputs = [triton.InferRequestedOutput(PIXELS, asked)]
                result = client.infer("echo", input_of(array, sent), outputs=outputs)
                np.testing.assert_array_equal(result.as_numpy(PIXELS), array, strict=True)

    def test_json_rounds_to_float16_as_numpy_does(self) -> None:
        halves = np.arange(0x7C00, dtype=np.uint16).view(np.float16).astype(np.float64)
        ties = (halves[:-1] + halves[1:]) / 2
        values = np.concatenate([halves, -ties, np.nextafter(ties, 0), np.nextafter(halves, 0)])
        tensor = {"name": INPUT, "datatype": "FP16", "shape": [1, values.size], "data": values.tolist()}
        with urllib.request.urlopen(
            f"http://{URL}/v2/models/echo/infer", json.dumps({"inputs": [tensor]}).encode()
        ) as answer:
            np.testing.assert_array_equal(json.load(answer)["outputs"][0]["data"], values.astype(np.float16))

    def test_errors_and_skipped_samples(self) -> None:
        mixed = np.array([FILES[0], b"no image", *FILES[1:]], object)
        with self.assertRaisesRegex(InferenceServerException, "sample 1"):
            client.infer("dali", input_of(mixed))
        with self.assertRaisesRegex(InferenceServerException, "classification"):
            client.infer("dali", input_of(PADDED), outputs=[triton.InferRequestedOutput(PIXELS, class_count=1)])
        with self.assertRaisesRegex(InferenceServerException, 'Did you mean "dali"'):
            client.infer("dalii", input_of(PADDED))
        self.assert_decoded(client.infer("lenient", input_of(mixed)))
        self.assertEqual(client.infer("lenient", input_of(mixed[1:2])).as_numpy(PIXELS).shape, (0,))

    def test_system_shared_memory(self) -> None:
        client.unregister_system_shared_memory()
        client.unregister_cuda_shared_memory()
        files = serialize_byte_tensor(np.array(FILES, object)).item()
        source, target = (SharedMemory(create=True, size=size) for size in (len(files), DECODED.size * 5))
        for name, memory in ("input", source), ("output", target):
            self.addCleanup(memory.unlink)
            client.register_system_shared_memory(name, f"/{memory.name}", memory.size)
        self.assertEqual(len(client.get_system_shared_memory_status()), 2)
        source.buf[:] = files

        tensor = triton.InferInput(INPUT, [3, 1], "BYTES")
        tensor.set_shared_memory("input", len(files))
        outputs = [triton.InferRequestedOutput(PIXELS), triton.InferRequestedOutput(SCALED)]
        outputs[0].set_shared_memory("output", DECODED.size)
        outputs[1].set_shared_memory("output", DECODED.size * 4, offset=DECODED.size)
        result = client.infer("dali", [tensor], outputs=outputs)
        self.assertEqual(result.get_output(SCALED)["shape"], list(SHAPE))
        self.assertTrue(bytes(target.buf) == DECODED.tobytes() + DECODED.astype(np.float32).tobytes())

        # Each call either has its regions to the end, or is told that they are gone.
        calls = [client.async_infer("dali", [tensor], outputs=outputs) for _ in range(8)]
        client.unregister_system_shared_memory()
        for call in calls:
            try:
                call.get_result()
            except InferenceServerException as error:
                self.assertIn("No region", error.message())
        self.assertEqual(client.get_system_shared_memory_status(), [])


unittest.main()
