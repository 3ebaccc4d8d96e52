"""The real models, on invented sentences."""

import math
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from threadpoolctl import threadpool_info, threadpool_limits

from erstwhile.models.blas import single_threaded
from erstwhile.models.catalogue import CONFIG, ENGLISH_ENCODER, FINGERPRINTS, TOKENIZER, WEIGHTS, Source
from erstwhile.models.checkpoint import Checkpoint
from erstwhile.models.fetch import fetch
from erstwhile.models.reading import shipped
from erstwhile.models.runtime import load_tokenizer
from erstwhile.settings import DEFAULT_ENCODER, Settings

TEXTS = [
    "The bakery opens at six.",
    "We rolled back release 4.2 after the checkout page began to time out for customers in Spain.",
    "no",
    "My sister adopted a greyhound called Biscuit. " * 20,
    "export CACHE_TTL=300 && make deploy",
    "Café au lait, s'il vous plaît!",
    "Запасные ключи лежат в коробке. 钥匙在抽屉里。",
]


def vectors(encoder, texts):
    return np.array([item.vector for item in encoder.encode(texts)])


def spans(encoder, text):
    return [text[start:end] for start, end in encoder.encode([text])[0].offsets]


def last_states(checkpoint, ids):
    """BERT as its paper has it, in numpy."""

    def dense(states, name):
        return states @ checkpoint[f"{name}.weight"].T + checkpoint[f"{name}.bias"]

    def norm(states, name):
        spread = (states - states.mean(1, keepdims=True)) / states.std(1, keepdims=True)
        return spread * checkpoint[f"{name}.LayerNorm.weight"] + checkpoint[f"{name}.LayerNorm.bias"]

    words = checkpoint["embeddings.word_embeddings.weight"][ids] + checkpoint.positions()[: len(ids)]
    states = norm(words + checkpoint["embeddings.token_type_embeddings.weight"][0], "embeddings")
    for layer in (f"encoder.layer.{n}" for n in range(checkpoint.config["num_hidden_layers"])):
        query, key, value = (
            dense(states, f"{layer}.attention.self.{part}").reshape(len(ids), 12, -1).swapaxes(0, 1)
            for part in ("query", "key", "value")
        )
        scores = query @ key.swapaxes(1, 2) / math.sqrt(query.shape[2])
        shares = np.exp(scores - scores.max(2, keepdims=True))
        attended = (shares / shares.sum(2, keepdims=True) @ value).swapaxes(0, 1).reshape(len(ids), -1)
        states = norm(states + dense(attended, f"{layer}.attention.output.dense"), f"{layer}.attention.output")
        inner = dense(states, f"{layer}.intermediate.dense")
        inner *= 0.5 + 0.5 * np.vectorize(math.erf)(inner / math.sqrt(2))
        states = norm(states + dense(inner, f"{layer}.output.dense"), f"{layer}.output")
    return states


@pytest.mark.parametrize(
    ("name", "first_token", "prefixes"),
    [
        (DEFAULT_ENCODER, True, ("", "")),
        (ENGLISH_ENCODER, False, ("", "")),
        ("intfloat/e5-small-v2", False, ("passage: ", "query: ")),
    ],
)
def test_an_encoder_runs_as_its_maker_says(models, name, first_token, prefixes):
    encoder, files = models.encoder(name), fetch(Source(name), Settings(), None, 30)
    checkpoint, tokenizer = Checkpoint(files[CONFIG], files[WEIGHTS]), load_tokenizer(files[TOKENIZER])
    for questions, prefix in enumerate(prefixes):
        for text in TEXTS[0], TEXTS[-1]:
            (found,) = encoder.encode([text], questions=bool(questions))
            ids = tokenizer.encode(prefix + text).ids
            states = last_states(checkpoint, ids)
            expected = states[0] if first_token else states.mean(0)
            assert found.vector @ expected / np.linalg.norm(expected) > 0.98
            assert found.ids == tokenizer.encode(text).ids[1:-1]
            assert found.offsets[0, 0] == 0 and found.offsets[-1, 1] == len(text)
    one, other = encoder.encode([TEXTS[0], TEXTS[4]])
    assert abs(one.centred @ other.centred) < 0.2


def test_the_former_default_keeps_its_fingerprint_and_so_its_vectors(models):
    encoder = models.encoder(ENGLISH_ENCODER)
    (found,) = encoder.encode(TEXTS[:1])
    assert encoder.fingerprint == FINGERPRINTS[ENGLISH_ENCODER]
    np.testing.assert_allclose(found.centred, found.vector, atol=1e-6)


def test_a_vector_hardly_depends_on_its_batch(models):
    alone = np.concatenate([vectors(models.encoder(), [text]) for text in TEXTS])
    assert (alone * vectors(models.encoder(), TEXTS)).sum(axis=1).min() > 0.985


def test_shapes_types_and_identity(models):
    encoder = models.encoder()
    (item,) = encoder.encode(["The shop is open"])
    assert (item.vector.shape, item.tokens.shape, item.offsets.shape) == ((384,), (4, 384), (4, 2))
    assert (item.vector.dtype, item.tokens.dtype, item.offsets.dtype) == (np.float32, np.float32, np.int32)
    assert np.linalg.norm(item.vector) == pytest.approx(1, abs=1e-5)
    assert (encoder.name, encoder.dimensions) == (DEFAULT_ENCODER, 384)
    assert models.encoder(encoder.name) is encoder


def test_empty_input(models):
    assert models.encoder().encode([]) == []
    assert models.encoder().encode([""])[0].tokens.shape == (0, 384)
    assert models.reranker().score("why?", []).shape == (0,)


def test_long_text_is_truncated(models):
    assert len(models.encoder().encode(["word " * 3_000_000])[0].tokens) == 254
    assert np.isfinite(models.reranker().score("why " * 900, ["because " * 900])).all()


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("  Set INC-113\n\tnow", ["Set", "INC", "-", "113", "now"]),
        ("Héllo cafe\u0301 İstanbul", ["Héllo", "cafe\u0301", "İstanbul"]),
        ("abc😀 a, 駅は", ["abc😀", "a", ",", "駅", "は"]),
        ("a [SEP] b", ["a", "[", "SEP", "]", "b"]),
        ("one\ud800two \0three", ["one", "two", "three"]),
    ],
)
def test_offsets_point_at_the_tokens(models, text, expected):
    assert spans(models.encoder(ENGLISH_ENCODER), text) == expected


@settings(derandomize=True, deadline=None, max_examples=100, database=None)
@given(text=st.text(max_size=30))
def test_offsets_stay_in_step_after_any_text(models, text):
    text += " the end"
    (item,) = models.encoder().encode([text])
    starts, ends = item.offsets.T
    assert len(starts) == len(item.tokens)
    assert (np.diff(starts) >= 0).all() and (starts <= ends).all()
    assert item.offsets[-1].tolist() == [len(text) - 3, len(text)]


def test_threads_share_an_encoder(models):
    expected = vectors(models.encoder(), TEXTS)
    with ThreadPoolExecutor(4) as pool:
        for result in pool.map(lambda _: vectors(models.encoder(), TEXTS), range(4)):
            np.testing.assert_array_equal(result, expected)


def test_the_default_encoder_matches_translations(models):
    encoder = models.encoder()
    english = vectors(encoder, ["The train leaves at noon.", "My cat is ill.", "I paid the rent."])
    others = vectors(encoder, ["Der Zug fährt mittags ab.", "我的猫生病了。", "Я заплатил за аренду."])
    assert (english @ others.T).argmax(axis=1).tolist() == [0, 1, 2]
    assert [span for span in spans(encoder, "İstanbul 𐍈𐍈x ﬁne") if span] == ["İstanbul", "𐍈𐍈", "x", "ﬁne"]
    assert spans(encoder, "a</s> b") == ["a", "</", "s", ">", "b"]


def test_the_reranker_prefers_the_answer(models):
    scores = models.reranker().score("When does the bakery open?", TEXTS)
    assert scores.dtype == np.float32
    assert scores[0] > 0 > scores[1:].max()


def test_the_default_models_pass_their_check_as_int8(models):
    models.encoder()
    assert [(status.state, status.detail[:4]) for status in models.status()] == [("ready", "int8")] * 2


def test_numpy_gets_its_threads_back_after_the_last_recall():
    def threads():
        return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}

    with threadpool_limits(2, "blas"):
        with single_threaded():
            with single_threaded():
                pass
            assert 1 in threads()
        assert threads() == {2}


def test_an_input_is_read_the_same_alone_as_among_many():
    reader, question = shipped(), "What is the dog called?"
    alone = [reader.score(question, [text])[0] for text in TEXTS]
    assert reader.score(question, TEXTS * 10).tolist() == alone * 10


FORKING = """
import os, signal, sys
from erstwhile.models.reading import shipped

def score():
    return shipped().score("When does it open?", ["The bakery opens at six."])[0]

before = score()
if not os.fork():
    signal.alarm(60)
    sys.exit(int(score() != before))
sys.exit(os.waitstatus_to_exitcode(os.wait()[1]) or int(score() != before))
"""


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_forked_child_uses_its_parents_model_and_can_exit():
    subprocess.run([sys.executable, "-c", FORKING], check=True)
