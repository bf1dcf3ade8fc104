"""Continues a prompt with GPT-2, always taking the likeliest token.

    pip install huggingface_hub ml_dtypes safetensors 'tokenizers>=1'
    python examples/gpt2.py "The history of computing began" [--folder FOLDER]

It downloads distilbert/distilgpt2 (350 MB), unless a folder with another GPT-2 is named.
"""

import argparse
import json
import math
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import metal_kernels as mk

MODEL = "distilbert/distilgpt2"
PACKAGES = "huggingface_hub ml_dtypes safetensors 'tokenizers>=1'"
FILES = ["config.json", "model.safetensors", "tokenizer.json"]
# What the code below takes for granted. A configuration that says otherwise is another model.
ASSUMED = {
    "model_type": "gpt2",
    "activation_function": "gelu_new",
    "scale_attn_weights": True,
    "scale_attn_by_inverse_layer_idx": False,
    "tie_word_embeddings": True,
}
# A fused function is traced for each shape, so attention's window on the cache grows in steps.
WINDOW_STEP = 128

# The stream between layers is kept as `x` and an `update` that is still to be added to it, so that
# the addition shares the kernel of the norm that follows. Weights come as pairs with their biases.


@mk.fuse
def project(
    x: mk.Array, update: mk.Array, norm: Any, weight: mk.Array, heads: int, eps: float
) -> Any:
    """The stream, and the queries, keys and values as three of (head, token, feature), unbiased."""
    x = x + update
    qkv = mk.layer_norm(x, *norm, eps=eps) @ weight
    return x, qkv.reshape(len(x), 3, heads, -1).transpose(1, 2, 0, 3)


@mk.fuse
def attend_and_feed(
    x: mk.Array, queries: mk.Array, cache: mk.Array, mask: mk.Array, weights: Any, eps: float
) -> Any:
    """The rest of a layer. `mask` says which of the cache's first entries each token may see."""
    (mix, mix_bias), norm, (up, up_bias), (down, down_bias) = weights
    keys, values = cache[1:, :, : mask.shape[1]]
    scores = queries @ keys.mT / math.sqrt(keys.shape[-1])
    attended = mk.softmax(mk.where(mask, scores, -math.inf)) @ values
    x = x + attended.swapaxes(0, 1).reshape(x.shape) @ mix + mix_bias
    h = (mk.layer_norm(x, *norm, eps=eps) @ up).astype(mk.float32) + up_bias
    # GELU in its tanh form, by (1 + tanh(u)) / 2 = sigmoid(2u), which is the cheaper.
    h = h * mk.sigmoid(math.sqrt(8 / math.pi) * (h + 0.044715 * h**3))
    return x + down_bias, h.astype(x.dtype) @ down


@mk.fuse
def score(x: mk.Array, update: mk.Array, norm: Any, words: mk.Array, eps: float) -> Any:
    return mk.layer_norm(x[-1] + update[-1], *norm, eps=eps) @ words.T


class Gpt2:
    def __init__(
        self, config: dict[str, Any], weights: dict[str, Any], dtype: str, device: str | None
    ) -> None:
        """`weights` has NumPy arrays, under the names that the published model gives them."""
        for name, value in ASSUMED.items():
            if config.get(name, value) != value:
                raise ValueError(f"the model has {name}={config[name]!r}; it must be {value!r}")

        def load(name: str) -> mk.Array:
            found = weights.get(name, weights.get(f"transformer.{name}"))
            if found is None:
                raise ValueError(f"the model has no weights named '{name}'")
            return mk.asarray(found, dtype, device=device)

        def pairs(prefix: str, *names: str) -> tuple[tuple[mk.Array, mk.Array], ...]:
            return tuple((load(f"{prefix}{n}.weight"), load(f"{prefix}{n}.bias")) for n in names)

        def by_head(norm: Any, qkv: Any) -> Any:
            return norm, (qkv[0], qkv[1].reshape(3, self.heads, 1, -1))

        self.heads, self.eps = config["n_head"], config["layer_norm_epsilon"]
        self.end_of_text = config.get("eos_token_id")
        self.words, self.positions = load("wte.weight"), load("wpe.weight")
        (self.norm,) = pairs("", "ln_f")
        self.context, width = self.positions.shape
        self.mask = mk.tril(mk.ones((self.context, self.context), mk.bool, device=device))
        # It has the queries too, so that one kernel adds the bias and stores all three.
        cache_shape = (3, self.heads, self.context, width // self.heads)
        self.layers = [
            (
                by_head(*pairs(f"h.{n}.", "ln_1", "attn.c_attn")),
                pairs(f"h.{n}.", "attn.c_proj", "ln_2", "mlp.c_fc", "mlp.c_proj"),
                mk.zeros(cache_shape, dtype, device=device),
            )
            for n in range(config["n_layer"])
        ]

    def logits(self, tokens: Sequence[int], start: int = 0) -> mk.Array:
        """Scores for the token after these. The `start` tokens before them are in the cache."""
        end = start + len(tokens)
        mask = self.mask[start:end, : math.ceil(end / WINDOW_STEP) * WINDOW_STEP]
        # One token's row is a view, where a list would be uploaded, checked and gathered.
        x = self.words[(tokens[0], None) if len(tokens) == 1 else list(tokens)]
        update = self.positions[start:end]
        for (norm, (weight, bias)), rest, cache in self.layers:
            x, qkv = project(x, update, norm, weight, self.heads, self.eps)
            qkv = mk.add(qkv, bias, out=cache[:, :, start:end])
            x, update = attend_and_feed(x, qkv[0], cache, mask, rest, self.eps)
        scores: mk.Array = score(x, update, self.norm, self.words, self.eps)
        return scores

    def generate(self, prompt: Sequence[int], count: int) -> Iterator[int]:
        if not prompt or count < 1:
            raise ValueError("give a prompt that is not empty, and ask for at least one token")
        if len(prompt) + count > self.context:
            raise ValueError(
                f"a prompt of {len(prompt)} tokens and {count} more do not fit the model's "
                f"{self.context}; shorten the prompt, or ask for fewer with --tokens"
            )
        tokens, start = prompt, 0
        for _ in range(count):
            token = int(mk.argmax(self.logits(tokens, start)))
            if token == self.end_of_text:
                return
            yield token
            tokens, start = [token], start + len(tokens)


def read_model(folder: Path | None) -> tuple[dict[str, Any], dict[str, Any], Any]:
    """The configuration, the weights and the tokenizer."""
    try:
        import huggingface_hub
        import ml_dtypes  # noqa: F401 (it lets NumPy hold bfloat16 weights)
        from safetensors.numpy import load_file
        from tokenizers import Tokenizer
    except ImportError as error:
        raise ValueError(f"{error}; pip install {PACKAGES}") from None
    folder = folder or Path(huggingface_hub.snapshot_download(MODEL, allow_patterns=FILES))
    config, weights, words = paths = [folder / name for name in FILES]
    if missing := [path for path in paths if not path.is_file()]:
        raise ValueError(f"there is no {missing[0]}; name a folder with {', '.join(FILES)}")
    try:
        return json.loads(config.read_bytes()), load_file(weights), Tokenizer.from_file(str(words))
    except Exception as error:  # The tokenizers package raises nothing more exact.
        raise ValueError(f"cannot read the model in {folder}: {error}") from None


def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("prompt")
    parser.add_argument("--folder", type=Path, help=f"has {', '.join(FILES)}; else {MODEL}")
    parser.add_argument("--tokens", type=int, default=40, metavar="N", help="the most to add")
    parser.add_argument("--device", help="metal, cuda, cuda:1 or cpu; else the default device")
    parser.add_argument("--dtype", choices=["float32", "float16", "bfloat16"], default="float32")
    arguments = parser.parse_args(argv)
    try:
        config, weights, tokenizer = read_model(arguments.folder)
        model = Gpt2(config, weights, arguments.dtype, arguments.device)
        words = tokenizer.compile()
        prompt = words.encode(arguments.prompt).ids
        print(words.decode([*prompt, *model.generate(prompt, arguments.tokens)]))
    except (mk.Error, OSError, TypeError, ValueError) as error:
        sys.exit(f"gpt2: {error}")


if __name__ == "__main__":
    main()
