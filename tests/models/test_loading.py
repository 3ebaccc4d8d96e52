"""Finding, building, caching and fetching, with a tiny invented checkpoint and a hub on loopback."""

import hashlib
import json
import os
import shutil
import socket
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest

from erstwhile.errors import InputError, ModelError
from erstwhile.models import Models, build, cache, catalogue, graph, registry
from erstwhile.settings import Settings

PRELUDE = """
import sys
from erstwhile.errors import ModelError
from erstwhile.models import Models
from erstwhile.settings import Settings
"""


@pytest.fixture
def offline(tmp_path):
    return Settings(cache=tmp_path / "cache", offline=True, encoder=None, models=None)


@pytest.fixture
def tiny(offline, tiny_model, tmp_path):
    return replace(offline, encoder=str(tiny_model(tmp_path / "tiny")))


def python(code, settings, **variables):
    inherited = {name: value for name, value in os.environ.items() if not name.startswith(("ERSTWHILE_", "HF_"))}
    ours = {"ERSTWHILE_CACHE": str(settings.cache), "ERSTWHILE_ENCODER": settings.encoder or "", "NO_PROXY": "*"}
    done = subprocess.run(
        [sys.executable, "-c", PRELUDE + code], env=inherited | ours | variables, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return done


def files_of(settings):
    source = catalogue.locate(settings.encoder, settings)
    return source, source.files()


def test_a_folder_is_built_once_and_found_again_by_its_name(tiny):
    models = Models(tiny)
    assert not models.cached("encoder")
    encoder = models.encoder()
    assert (encoder.name, encoder.dimensions) == ("tiny", 32)
    assert len(encoder.encode(["a " * 500])[0].tokens) == 62  # The model has only 64 positions.
    assert Models(tiny).encoder("tiny") is encoder
    assert Models(tiny).cached("encoder")
    assert [status.state for status in models.status()] == ["ready", "ready"]


def test_the_fingerprint_follows_the_weights(tiny, tiny_model, tmp_path):
    first = Models(tiny).encoder().fingerprint
    copy = shutil.copytree(tiny.encoder, tmp_path / "copy")
    assert Models(tiny).encoder(str(copy)).fingerprint == first
    tiny_model(copy, seed=1)
    assert Models(tiny).encoder(str(copy)).fingerprint != first


@pytest.mark.parametrize(
    "layout",
    [
        "all-MiniLM-L6-v2",
        "sentence-transformers/all-MiniLM-L6-v2",
        "sentence-transformers_all-MiniLM-L6-v2",
        "sentence-transformers--all-MiniLM-L6-v2",
        "models--sentence-transformers--all-MiniLM-L6-v2/snapshots/abc",
        "hub/models--sentence-transformers--all-MiniLM-L6-v2/snapshots/abc",
    ],
)
def test_layouts_of_the_models_folder(offline, tiny_model, tmp_path, layout):
    folder = tiny_model(tmp_path / "mine" / layout)
    source = catalogue.locate("all-MiniLM-L6-v2", replace(offline, models=tmp_path / "mine"))
    assert (source.name, source.folder) == (catalogue.ENGLISH_ENCODER, folder)


@pytest.mark.parametrize("name", ["model.onnx", "table.bin", "tokenizer.json", "manifest.json"])
@pytest.mark.parametrize("damage", ["truncated", "altered", "deleted"])
def test_damage_is_noticed_and_rebuilt(tiny, monkeypatch, name, damage):
    monkeypatch.setattr(sys, "executable", "")  # Builds in this process, as in an embedded interpreter.
    monkeypatch.setattr(registry, "_slots", {})
    expected = Models(tiny).encoder().encode(["abc"])[0].vector
    (path,) = tiny.cache.glob(f"models/*/{name}")
    content = path.read_bytes()
    path.write_bytes(content[: len(content) // 2] if damage == "truncated" else content.replace(b"2", b"3", 1))
    if damage == "deleted":
        path.unlink()
    registry._slots.clear()
    assert not Models(tiny).cached("encoder")
    np.testing.assert_array_equal(Models(tiny).encoder().encode(["abc"])[0].vector, expected)
    assert path.read_bytes() == content


def test_competing_processes_build_once(tiny):
    code = "Models(Settings()).encoder(); print('erstwhile.models.worker' in sys.modules)"
    with ThreadPoolExecutor(3) as pool:
        built = sorted(pool.map(lambda _: python(code, tiny).stdout.strip(), range(3)))
    assert built == ["False", "False", "True"]


def test_importing_and_warm_loading_stay_light(tiny):
    Models(tiny).encoder()
    code = """
heavy = {"onnx", "huggingface_hub", "httpx", "onnxruntime", "tokenizers"}
print(sorted(heavy & set(sys.modules)))
Models(Settings()).encoder().encode(["abc"])
print(sorted(heavy & set(sys.modules)))
"""
    assert python(code, tiny).stdout.splitlines() == ["[]", "['onnxruntime', 'tokenizers']"]


def test_a_graph_that_fails_its_check_gives_way_to_fp32(tiny, monkeypatch):
    assert build.build(*files_of(tiny))[0].precision == "int8"
    sound = graph.quantise_columns
    monkeypatch.setattr(graph, "quantise_columns", lambda matrix: sound(-3 * matrix))
    assert build.build(*files_of(tiny))[0].precision == "fp32"


def test_quantised_weights_cannot_saturate_16_bits():
    matrix = np.random.default_rng(0).normal(size=(384, 200)).astype(np.float32)
    weights, scale = graph.quantise_columns(matrix)
    assert 255 * np.abs(weights[::2].astype(int) + weights[1::2]).max() < 2**15
    assert (np.abs(weights * scale - matrix) <= scale * 0.501).all()


def test_unusable_models_name_the_cause(tiny, offline, tiny_model, tmp_path):
    with pytest.raises(ModelError, match="model_type is 'mpnet'"):
        Models(offline).encoder(str(tiny_model(tmp_path / "other", model_type="mpnet")))
    with pytest.raises(ModelError, match=r"lacks config\.json"):
        Models(offline).encoder(str(tmp_path / "nowhere"))
    with pytest.raises(ModelError, match="ERSTWHILE_ENCODER"):
        Models(offline).encoder("tiny")
    with pytest.raises(ModelError, match="neither a folder nor a hub name"):
        Models(offline).encoder("a/b/c d")
    with pytest.raises(ModelError, match=r"offline mode.*ERSTWHILE_MODELS"):
        Models(offline).encoder()
    (tmp_path / "tiny" / "model.safetensors").write_bytes(b"junk")
    with pytest.raises(ModelError, match="cannot be built"):
        Models(tiny).encoder()


@pytest.mark.parametrize(
    ("file", "content", "cause"),
    [
        ("1_Pooling/config.json", None, "lacks 1_Pooling/config.json"),
        ("1_Pooling/config.json", {"pooling_mode_max_tokens": True}, "pooling is 'max_tokens'"),
        ("1_Pooling/config.json", {"pooling_mode": "lasttoken"}, "pooling is 'lasttoken'"),
        ("modules.json", [{"type": "sentence_transformers.models.Dense"}], "Dense module"),
        ("config_sentence_transformers.json", {"prompts": {"sts": "Compare: "}}, "needs an instruction"),
    ],
)
def test_a_model_that_cannot_be_run_as_its_maker_says_is_refused(tiny, tmp_path, file, content, cause):
    path = tmp_path / "tiny" / file
    path.unlink() if content is None else path.write_text(json.dumps(content))
    with pytest.raises(ModelError, match=cause):
        Models(tiny).encoder()


def test_pooling_and_prefixes_are_read_from_the_makers_files(tiny, tmp_path):
    plain = Models(tiny).encoder()
    (tmp_path / "tiny" / "1_Pooling" / "config.json").write_text('{"pooling_mode_cls_token": true}')
    first = Models(tiny).encoder()
    (tmp_path / "tiny" / "config_sentence_transformers.json").write_text('{"prompts": {"query": "find "}}')
    prefixed = Models(tiny).encoder()
    assert len({plain.fingerprint, first.fingerprint, prefixed.fingerprint}) == 3
    assert plain.question("abc").vector @ first.question("abc").vector < 0.99
    np.testing.assert_array_equal(prefixed.question("abc").vector, first.question("find abc").vector)
    np.testing.assert_array_equal(prefixed.encode(["abc"])[0].vector, first.question("abc").vector)
    assert prefixed.question("abc").offsets.tolist() == [[0, 1], [1, 2], [2, 3]]


def test_bad_settings_are_reported(tiny, offline, tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(ModelError, match="ERSTWHILE_CACHE"):
        Models(replace(tiny, cache=tmp_path / "file")).encoder()
    assert Models(replace(offline, models=tmp_path / "typo")).status()[0].state == "misconfigured"
    with pytest.raises(InputError, match="encoder, reranker"):
        Models(offline).cached("llm")


def test_a_failure_is_remembered_for_a_while(offline, monkeypatch):
    attempts = []
    ensure = cache.ensure
    monkeypatch.setattr(cache, "ensure", lambda *args: attempts.append(args) or ensure(*args))
    for wait, expected in ((60, 1), (60, 1), (0, 2)):
        monkeypatch.setattr(registry, "RETRY_SECONDS", wait)
        with pytest.raises(ModelError):
            Models(offline).encoder()
        assert len(attempts) == expected


@pytest.mark.parametrize("listening", [False, True], ids=["refusing", "silent"])
def test_an_unreachable_hub_is_given_up_on(offline, listening):
    code = "try: Models(Settings()).encoder()\nexcept ModelError as error: print(error)"
    with socket.socket() as hub:
        hub.bind(("127.0.0.1", 0))
        if listening:
            hub.listen()
        url = f"http://127.0.0.1:{hub.getsockname()[1]}"
        done = python(code, offline, HF_ENDPOINT=url, HF_HUB_ETAG_TIMEOUT="9999", HF_HUB_DOWNLOAD_TIMEOUT="9999")
    assert "hub cannot be reached" in done.stdout
    assert done.stderr == ""


@pytest.fixture
def hub(tiny_model, tmp_path):
    folder = tiny_model(tmp_path / "published")

    class Handler(BaseHTTPRequestHandler):
        def do_HEAD(self):
            path = folder / self.path.partition("/resolve/main/")[2]
            content = path.read_bytes() if path.is_file() else b""
            self.send_response(200 if content else 404)
            self.send_header("Content-Length", str(len(content)))
            self.send_header("ETag", hashlib.sha256(content).hexdigest())
            self.send_header("X-Repo-Commit", "a" * 40)
            self.end_headers()
            return content

        def do_GET(self):
            self.wfile.write(self.do_HEAD())

        def log_message(self, *args):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def test_a_download_leaves_standard_output_alone_and_is_repaired(offline, hub, tmp_path):
    code = "print(Models(Settings(), patience=30).encoder('maker/tiny').fingerprint)"
    done = python(code, offline, HF_ENDPOINT=hub)
    assert done.stdout == Models(offline).encoder(str(tmp_path / "published")).fingerprint + "\n"
    assert done.stderr.count("erstwhile: fetching maker/tiny (0 MB, first use only)") == 1
    assert ".json" not in done.stderr
    for path in offline.cache.rglob("tokenizer.json"):
        path.write_text("{")
    assert python(code, offline, HF_ENDPOINT=hub).stdout == done.stdout


def test_a_callback_replaces_the_progress_bar(offline, hub, tmp_path):
    done = python("Models(Settings(), print, patience=30).encoder('maker/tiny')", offline, HF_ENDPOINT=hub)
    size = (tmp_path / "published" / "model.safetensors").stat().st_size
    assert done.stdout.splitlines()[-1] == f"maker/tiny {size} {size}"
    assert done.stderr == ""
