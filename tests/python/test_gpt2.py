"""examples/gpt2.py on a tiny model with random weights, and its benchmark.

Compiling the fused kernels takes seconds, so here they are only generated, and the functions run op
by op. tests/torch/test_gpt2_transformers.py runs them fused.
"""

import importlib
import json
import shutil
import sys
from pathlib import Path

import metal_kernels as mk
import numpy as np
import pytest
from safetensors.numpy import save_file
from tokenizers import Tokenizer, models, pre_tokenizers

ROOT = Path(__file__).parents[2]
LAYERS, HEADS, WIDTH, WORDS, CONTEXT, EPS = 2, 3, 24, 50, 140, 0.01
CONFIG = {"n_layer": LAYERS, "n_head": HEADS, "layer_norm_epsilon": EPS}
TOKENS = np.random.default_rng(1).integers(WORDS, size=CONTEXT).tolist()


def random_weights():
    rng = np.random.default_rng(0)
    shapes = {"wte.weight": (WORDS, WIDTH), "wpe.weight": (CONTEXT, WIDTH)}
    shapes |= {"ln_f.weight": WIDTH, "ln_f.bias": WIDTH}
    linears = {
        "attn.c_attn": (1, 3),
        "attn.c_proj": (1, 1),
        "mlp.c_fc": (1, 4),
        "mlp.c_proj": (4, 1),
    }
    for n in range(LAYERS):
        shapes |= {f"h.{n}.ln_{i}.{part}": WIDTH for i in (1, 2) for part in ("weight", "bias")}
        for name, (rows, columns) in linears.items():
            shapes[f"h.{n}.{name}.weight"] = (rows * WIDTH, columns * WIDTH)
            shapes[f"h.{n}.{name}.bias"] = columns * WIDTH
    return {
        name: rng.normal(0, 1 if "ln_" in name else 0.25, shape).astype("float32")
        for name, shape in shapes.items()
    }


WEIGHTS = random_weights()


def reference(tokens):
    """The logits at every position, in float64, a head at a time and with no cache."""
    w = {name: value.astype("float64") for name, value in WEIGHTS.items()}

    def norm(x, name):
        x = (x - x.mean(1, keepdims=True)) / np.sqrt(x.var(1, keepdims=True) + EPS)
        return x * w[f"{name}.weight"] + w[f"{name}.bias"]

    def linear(x, name):
        return x @ w[f"{name}.weight"] + w[f"{name}.bias"]

    def head(q, k, v):
        shares = np.tril(np.exp(q @ k.T / np.sqrt(WIDTH / HEADS)))
        return shares / shares.sum(1, keepdims=True) @ v

    x = w["wte.weight"][tokens] + w["wpe.weight"][: len(tokens)]
    for n in range(LAYERS):
        parts = np.hsplit(linear(norm(x, f"h.{n}.ln_1"), f"h.{n}.attn.c_attn"), 3 * HEADS)
        x += linear(np.hstack([head(*parts[i::HEADS]) for i in range(HEADS)]), f"h.{n}.attn.c_proj")
        h = linear(norm(x, f"h.{n}.ln_2"), f"h.{n}.mlp.c_fc")
        h = 0.5 * h * (1 + np.tanh(np.sqrt(2 / np.pi) * (h + 0.044715 * h**3)))
        x += linear(h, f"h.{n}.mlp.c_proj")
    return norm(x, "ln_f") @ w["wte.weight"].T


def greedy(tokens, count):
    return greedy([*tokens, reference(tokens)[-1].argmax()], count - 1) if count else tokens


def text_of(tokens):
    return " ".join(f"w{token}" for token in tokens)


@pytest.fixture
def fused(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "examples")
    module = importlib.import_module("gpt2")
    return {name: getattr(module, name) for name in ("project", "attend_and_feed", "score")}


@pytest.fixture
def gpt2(fused, monkeypatch):
    for name, function in fused.items():
        monkeypatch.setattr(f"gpt2.{name}", function.__wrapped__)
    return sys.modules["gpt2"]


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "config.json").write_text(json.dumps(CONFIG))
    save_file({f"transformer.{k}": v for k, v in WEIGHTS.items()}, tmp_path / "model.safetensors")
    tokenizer = Tokenizer(models.WordLevel({f"w{token}": token for token in range(WORDS)}))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    tokenizer.save(str(tmp_path / "tokenizer.json"))
    return tmp_path


@pytest.fixture
def decoding(gpt2, monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "benchmarks")
    module = importlib.import_module("decoding")
    monkeypatch.setattr(module, "NEW_TOKENS", 1)
    monkeypatch.setattr(module, "ROUNDS", 1)
    return module


@pytest.mark.parametrize(
    ("dtype", "tolerance"), [("float32", 1e-5), ("float16", 1e-2), ("bfloat16", 8e-2)]
)
def test_prompts_and_cached_steps_agree_with_float64(gpt2, folder, device, dtype, tolerance):
    model = gpt2.Gpt2(*gpt2.read_model(folder)[:2], dtype, device)
    expected = reference(TOKENS)
    # Steps cross to a wider window and reach the context's end. Then a new text finds a used cache.
    spans = [(0, 126), (126, 127), (127, 128), (128, 129), (129, 139), (139, 140), (0, 1), (1, 2)]
    for start, end in spans:
        got = model.logits(TOKENS[start:end], start)
        assert (got.dtype.name, got.device) == (dtype, device)
        error = np.abs(got.numpy().astype("float64") - expected[end - 1]).max()
        assert error < tolerance * np.abs(expected).max(), (start, end)


def test_weights_may_be_stored_in_bfloat16_and_with_no_prefix(gpt2, folder):
    save_file({k: v.astype(mk.bfloat16) for k, v in WEIGHTS.items()}, folder / "model.safetensors")
    model = gpt2.Gpt2(*gpt2.read_model(folder)[:2], "float32", None)
    np.testing.assert_allclose(model.logits(TOKENS[:5]), reference(TOKENS[:5])[-1], atol=0.1)


def test_a_step_fuses_into_few_kernels(gpt2, fused, monkeypatch):
    kernels = {}

    def counted(name):
        def run(*arguments):
            if name not in kernels:
                kernels[name] = fused[name].source(*arguments).count("kernel void")
            return fused[name].__wrapped__(*arguments)

        return run

    for name in fused:
        monkeypatch.setattr(gpt2, name, counted(name))
    gpt2.Gpt2(CONFIG, WEIGHTS, "float32", "cpu").logits([7], 3)
    assert kernels == {"project": 1, "attend_and_feed": 3, "score": 1}


def test_a_prompt_is_continued_up_to_the_end_of_the_text(gpt2, folder, capsys):
    expected = greedy(TOKENS[:3], 6)
    arguments = [text_of(TOKENS[:3]), "--folder", str(folder), "--tokens", "6"]
    gpt2.main(arguments)
    assert capsys.readouterr().out == text_of(expected) + "\n"

    (folder / "config.json").write_text(json.dumps(CONFIG | {"eos_token_id": int(expected[-1])}))
    gpt2.main(arguments)
    assert capsys.readouterr().out == text_of(expected[: expected.index(expected[-1], 3)]) + "\n"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([text_of(TOKENS[:101])], "101 tokens and 40 more do not fit the model's 140"),
        ([""], "not empty"),
        (["w1", "--tokens", "0"], "at least one token"),
        (["w1", "--device", "abacus"], "abacus"),
    ],
)
def test_a_bad_argument_is_explained(gpt2, folder, arguments, message):
    with pytest.raises(SystemExit, match=message):
        gpt2.main([*arguments, "--folder", str(folder)])


@pytest.mark.parametrize(
    ("name", "contents", "message"),
    [
        ("config.json", '{"model_type": "llama"}', "model_type='llama'; it must be 'gpt2'"),
        ("config.json", json.dumps(CONFIG | {"n_layer": 3}), "no weights named 'h.2.ln_1.weight'"),
        ("model.safetensors", "cut short", "cannot read the model"),
        ("tokenizer.json", "{}", "cannot read the model"),
    ],
)
def test_a_bad_file_is_explained(gpt2, folder, name, contents, message):
    (folder / name).write_text(contents)
    with pytest.raises(SystemExit, match=message):
        gpt2.main(["w1", "--folder", str(folder)])


def test_a_missing_folder_or_package_is_explained(gpt2, folder, monkeypatch):
    shutil.rmtree(folder)
    with pytest.raises(SystemExit, match=r"there is no .*config\.json; name a folder with"):
        gpt2.main(["w1", "--folder", str(folder)])
    monkeypatch.setitem(sys.modules, "tokenizers", None)
    with pytest.raises(SystemExit, match=r"tokenizers.*; pip install huggingface_hub"):
        gpt2.main(["w1", "--folder", str(folder)])


@pytest.mark.usefixtures("few_calls")
def test_the_benchmark_times_only_a_model_that_agrees_with_its_peer(decoding, monkeypatch, capsys):
    arguments = ["--peer", "NumPy", "--shrink", "64"]
    decoding.main(arguments)
    assert "Speed: " in capsys.readouterr().out
    monkeypatch.setattr(decoding.NumpyGpt2, "gelu", lambda self, x: np.maximum(x, 0))
    with pytest.raises(SystemExit, match="WRONG"):
        decoding.main(arguments)
