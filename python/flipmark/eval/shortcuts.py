"""Ways to get transformers' own logits sooner on a CPU."""

import copy
from functools import partial
from types import SimpleNamespace
from typing import Any

import torch
import transformers
from transformers.cache_utils import DynamicLayer
from transformers.integrations.sdpa_attention import sdpa_attention_forward
from transformers.masking_utils import sdpa_mask

_ATTENTION = "flipmark_grouped"
_GROWTH = 16


def grouped_attention(
    module: torch.nn.Module,
    query: torch.Tensor,
    key: torch.Tensor,
    value: torch.Tensor,
    mask: Any,
    **settings: Any,
) -> tuple[torch.Tensor, None]:
    """For one new token, the heads that share keys become the rows of two plain products.

    On a CPU these take half the time of torch's fused attention.
    """
    if query.shape[2] > 1 or not query.is_cpu or settings.get("position_bias") is not None:
        return sdpa_attention_forward(module, query, key, value, mask, **settings)
    scale = settings.get("scaling") or key.shape[3] ** -0.5
    scores = (query * scale).reshape(*key.shape[:2], -1, key.shape[3]) @ key.mT
    if mask is not None:
        scores = scores.where(mask, -torch.inf) if mask.dtype is torch.bool else scores + mask
    return (scores.softmax(-1) @ value).reshape(len(query), 1, query.shape[1], -1), None


def use_grouped_attention(model: Any) -> None:
    transformers.AttentionInterface.register(_ATTENTION, grouped_attention)
    transformers.AttentionMaskInterface.register(_ATTENTION, sdpa_mask)
    if model.config._attn_implementation == "sdpa" and model.is_backend_compatible():
        model.set_attn_implementation(_ATTENTION)


def _packed_product(weight: torch.Tensor, bias: Any, rows: torch.Tensor) -> Any:
    return torch.ops.mkldnn._linear_pointwise(rows, weight, bias, "none", [], "")


def pack_weights(model: Any, batch: int) -> None:
    """oneDNN would otherwise lay out each bfloat16 matrix afresh for every token."""
    if not torch.backends.mkldnn.is_available():  # type: ignore[no-untyped-call]
        return
    for layer in model.modules():
        is_new = type(layer) is torch.nn.Linear and "forward" not in vars(layer)
        if is_new and layer.weight.is_cpu and layer.weight.dtype is torch.bfloat16:
            weight = torch.ops.mkldnn._reorder_linear_weight(layer.weight.detach(), batch)
            layer.forward = partial(_packed_product, weight, layer.bias)


class _InPlaceLayer(DynamicLayer):  # type: ignore[no-untyped-call]
    """Grows in steps, where DynamicLayer copies the whole cache for each token.

    Attention gets the spare room too, masked, since a product would copy a slice of it.
    """

    _length = 0

    def get_seq_length(self) -> int:
        return self._length

    def _room_for(self, count: int) -> int:
        return -(-(self._length + count) // _GROWTH) * _GROWTH if self._length else count

    def get_mask_sizes(self, query_length: int) -> tuple[int, int]:
        return self._room_for(query_length), 0

    def update(self, *states: Any, **settings: Any) -> tuple[torch.Tensor, torch.Tensor]:
        start, room = self._length, self._room_for(states[0].shape[2])
        self._length += states[0].shape[2]
        if not start:
            return super().update(*states, **settings)
        held: Any = self.keys, self.values
        if more := room - held[0].shape[2]:
            held = [torch.nn.functional.pad(x, (0, 0, 0, more)) for x in held]
        for cached, new in zip(held, states, strict=False):
            cached[:, :, start : self._length] = new
        self.keys, self.values = held
        return held[0], held[1]

    def reorder_cache(self, beam_idx: Any) -> None:
        held: Any = self.keys, self.values
        if len(beam_idx) > len(held[0]):
            super().reorder_cache(beam_idx)
            return
        (moved,) = torch.where(beam_idx != torch.arange(len(beam_idx), device=beam_idx.device))
        for cached in held:
            cached[moved] = cached[beam_idx[moved]]
        self.keys, self.values = (cached[: len(beam_idx)] for cached in held)


def new_cache(model: Any) -> Any:
    cache = transformers.DynamicCache(config=model.config)
    if model.config._attn_implementation == _ATTENTION:
        in_place: Any = _InPlaceLayer
        cache.layers = [in_place() if type(x) is DynamicLayer else x for x in cache.layers]
    return cache


def remembering(model: Any) -> Any:
    """A model for a detector, which gives the logits of a prefix of its last text with no work."""
    known: list[int] = []
    logits = torch.empty(0)

    def forward(ids: torch.Tensor, past_key_values: list[int] | None, **_: Any) -> Any:
        nonlocal known, logits
        earlier = past_key_values or []  # The caller only hands back what it was given.
        text = earlier + ids[0].tolist()
        if known[: len(text)] != text:
            known, logits = text, model(ids.new_tensor([text]), use_cache=False).logits
        return SimpleNamespace(logits=logits[:, len(earlier) : len(text)], past_key_values=text)

    twin = copy.copy(model)
    twin.forward = forward
    return twin
