"""The real models, on invented sentences."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from threadpoolctl import threadpool_info, threadpool_limits

from erstwhile.models import MULTILINGUAL_ENCODER, Encoder, stock_encoder_rate
from erstwhile.models.blas import single_threaded
from erstwhile.models.build import TOLERANCE
from erstwhile.models.catalogue import CONFIG, FINGERPRINTS, TOKENIZER, WEIGHTS, Source
from erstwhile.models.checkpoint import Checkpoint
from erstwhile.models.fetch import fetch
from erstwhile.models.graph import build_graph
from erstwhile.models.runtime import Runtime, load_tokenizer
from erstwhile.models.stock import StockEncoder
from erstwhile.settings import DEFAULT_ENCODER, Settings

TEXTS = [
    "The bakery opens at six.",
    "We rolled back release 4.2 after the checkout page began to time out for customers in Spain.",
    "no",
    "My sister adopted a greyhound called Biscuit. " * 20,
    "export CACHE_TTL=300 && make deploy",
    "Café au lait, s'il vous plaît!",
]


def vectors(encoder, texts):
    return np.array([item.vector for item in encoder.encode(texts)])


def spans(encoder, text):
    return [text[start:end] for start, end in encoder.encode([text])[0].offsets]


def test_both_precisions_agree_with_an_independent_export(models):
    expected = StockEncoder().vectors(TEXTS)
    files = fetch(Source(DEFAULT_ENCODER), Settings(), None, 30)
    graph = build_graph(Checkpoint(files[CONFIG], files[WEIGHTS]))
    exact = Encoder(Runtime(graph, load_tokenizer(files[TOKENIZER])), "fp32", "", 384)
    np.testing.assert_allclose(vectors(exact, TEXTS), expected, atol=1e-4)
    cosines = (vectors(models.encoder(), TEXTS) * expected).sum(axis=1)
    assert cosines.mean() > 0.99
    assert cosines.min() > 1 - TOLERANCE


def test_the_stock_rate_is_measured():
    assert 0 < stock_encoder_rate(TEXTS) < 1e5


def test_a_vector_hardly_depends_on_its_batch(models):
    alone = np.concatenate([vectors(models.encoder(), [text]) for text in TEXTS])
    assert (alone * vectors(models.encoder(), TEXTS)).sum(axis=1).min() > 0.985


def test_shapes_types_and_identity(models):
    encoder = models.encoder()
    (item,) = encoder.encode(["The bakery opens."])
    assert (item.vector.shape, item.tokens.shape, item.offsets.shape) == ((384,), (4, 384), (4, 2))
    assert (item.vector.dtype, item.tokens.dtype, item.offsets.dtype) == (np.float32, np.float32, np.int32)
    assert np.linalg.norm(item.vector) == pytest.approx(1, abs=1e-5)
    assert (encoder.dimensions, encoder.fingerprint) == (384, FINGERPRINTS[encoder.name])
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
    assert spans(models.encoder(), text) == expected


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


def test_the_multilingual_encoder_matches_translations(models):
    encoder = models.encoder(MULTILINGUAL_ENCODER)
    english = vectors(encoder, ["The train leaves at noon.", "My cat is ill.", "I paid the rent."])
    others = vectors(encoder, ["Der Zug fährt mittags ab.", "我的猫生病了。", "Я заплатил за аренду."])
    assert (english @ others.T).argmax(axis=1).tolist() == [0, 1, 2]
    assert [span for span in spans(encoder, "İstanbul 𐍈𐍈x ﬁne") if span] == ["İstanbul", "𐍈𐍈", "x", "ﬁne"]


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
