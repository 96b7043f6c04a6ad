"""The default network of `deep`, DINOv2 (Oquab et al. 2024), run from its weights alone.

It gives what transformers gives, whose import would take longer than all the rest of the start.
"""

import json
from collections.abc import Callable
from pathlib import Path

import torch
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file
from torch.nn import functional

SIDE_PX = 224
MEAN, SD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)


def load(name: str, revision: str, device: torch.device) -> Callable[..., list[torch.Tensor]]:
    """A function from standardised pixels to the input of each layer, and the network's output."""
    config = json.loads(Path(hf_hub_download(name, "config.json", revision=revision)).read_bytes())
    weights = load_file(hf_hub_download(name, "model.safetensors", revision=revision), str(device))
    patch_px, heads = config["patch_size"], config["num_attention_heads"]
    positions = _resized(weights["embeddings.position_embeddings"], SIDE_PX // patch_px)
    # oneDNN uses AVX-512 on every processor that has it, and MKL only on Intel's.
    one_dnn = device.type == "cpu" and torch.backends.cpu.get_cpu_capability() == "AVX512"
    one_dnn = one_dnn and torch.backends.mkldnn.is_available()

    def pair(key: str) -> tuple[torch.Tensor, torch.Tensor]:
        return weights[f"{key}.weight"], weights[f"{key}.bias"]

    def linear(x: torch.Tensor, key: str, activation: Callable = lambda x: x) -> torch.Tensor:
        return activation(functional.linear(x.to_mkldnn() if one_dnn else x, *pair(key))).to_dense()

    def norm(x: torch.Tensor, key: str) -> torch.Tensor:
        return functional.layer_norm(x, x.shape[-1:], *pair(key), config["layer_norm_eps"])

    def layer(x: torch.Tensor, key: str) -> torch.Tensor:
        normed = norm(x, f"{key}.norm1")
        projections = (
            linear(normed, f"{key}.attention.attention.{role}").unflatten(2, (heads, -1))
            for role in ("query", "key", "value")
        )
        mixed = functional.scaled_dot_product_attention(*(p.transpose(1, 2) for p in projections))
        change = linear(mixed.transpose(1, 2).flatten(2), f"{key}.attention.output.dense")
        x = x + change * weights[f"{key}.layer_scale1.lambda1"]
        hidden = linear(norm(x, f"{key}.norm2"), f"{key}.mlp.fc1", functional.gelu)
        return x + linear(hidden, f"{key}.mlp.fc2") * weights[f"{key}.layer_scale2.lambda1"]

    def states_of(pixels: torch.Tensor) -> list[torch.Tensor]:
        patches = functional.conv2d(
            pixels, *pair("embeddings.patch_embeddings.projection"), patch_px
        )
        token = weights["embeddings.cls_token"].expand(len(pixels), -1, -1)
        states = [torch.cat([token, patches.flatten(2).transpose(1, 2)], 1) + positions]
        for number in range(config["num_hidden_layers"]):
            states.append(layer(states[-1], f"encoder.layer.{number}"))
        return [*states[:-1], norm(states[-1], "layernorm")]

    return states_of


def _resized(positions: torch.Tensor, side: int) -> torch.Tensor:
    """The class token's position code, then the patches' codes for a grid of another size."""
    trained = round((positions.shape[1] - 1) ** 0.5)
    grid = positions[:, 1:].unflatten(1, (trained, trained)).permute(0, 3, 1, 2)
    grid = functional.interpolate(grid, (side, side), mode="bicubic")
    return torch.cat([positions[:, :1], grid.flatten(2).transpose(1, 2)], 1)
