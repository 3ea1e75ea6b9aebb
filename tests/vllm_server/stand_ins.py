"""A vLLM plug-in that stands in for the compiled code that its wheel lacks on a CPU.

Only attention is ours. Everything that samples is vLLM's own, mostly under Triton's interpreter.
"""

import os

import torch


def store(key, value, key_cache, value_cache, slots, *_, **__):
    rows, size = (slots >= 0).nonzero()[:, 0], key_cache.shape[2]
    places = slots[rows] // size, slice(None), slots[rows] % size
    key_cache[places], value_cache[places] = key[rows], value[rows]


def attend(query, key_cache, value_cache, output, query_start_loc, seq_lens, block_table, **rest):
    starts, size = query_start_loc.tolist(), key_cache.shape[2]
    for row, length in enumerate(seq_lens.tolist()):
        own, seen = slice(starts[row], starts[row + 1]), torch.arange(length)
        places = block_table[row].long()[seen // size], slice(None), seen % size
        by_head = [x.transpose(0, 1) for x in (query[own], key_cache[places], value_cache[places])]
        visible = seen <= seen[length - len(query[own]) :, None]
        output[own] = torch.nn.functional.scaled_dot_product_attention(
            *by_head, visible, scale=rest["scale"], enable_gqa=True
        ).transpose(0, 1)


def schedule_as_on_a_gpu():
    """vLLM schedules steps ahead by default, but not on a CPU."""
    from vllm.platforms.cpu import CpuPlatform

    adjust = CpuPlatform.check_and_update_config

    def adjust_the_rest(config):
        wanted = config.scheduler_config.async_scheduling
        adjust(config)
        config.scheduler_config.async_scheduling = wanted

    CpuPlatform.check_and_update_config = staticmethod(adjust_the_rest)


def keep_comparisons_boolean():
    """Triton's interpreter types a comparison as its operands, which breaks vLLM's grammar mask."""
    from triton.language import int1
    from triton.runtime.interpreter import InterpreterBuilder, TensorHandle

    compute = InterpreterBuilder.binary_op

    def compute_and_type(*arguments):
        result = compute(*arguments)
        return TensorHandle(result.data, int1) if result.data.dtype == bool else result

    InterpreterBuilder.binary_op = compute_and_type


def install():
    from vllm.v1.attention.backends.cpu_attn import ops
    from vllm.v1.sample.ops import topk_topp_sampler as cuts

    ops.cpu_attn_reshape_and_cache, ops.cpu_attention_with_kv_cache = store, attend
    ops.cpu_attn_get_scheduler_metadata = torch.ops._C.init_cpu_memory_env = lambda *_, **__: None
    cuts.apply_top_k_top_p_cpu = cuts.apply_top_k_top_p_pytorch
    schedule_as_on_a_gpu()
    keep_comparisons_boolean()
    if os.environ["DRAW_ON"] == "the CUDA kernel":
        import emulation
        import pytest

        emulation.Gpu("emulated", pytest.MonkeyPatch())
