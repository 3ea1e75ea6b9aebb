"""What the host hands to the kernels. It mirrors layout.cuh, field for field."""

import os
from ctypes import Structure, c_double, c_float, c_int32, c_int64, c_uint8, c_uint32, c_void_p
from enum import IntEnum
from struct import Struct

import torch

from .._key import secret_of
from .._sampler import Sampler, options_of

LOGIT_TYPES = (torch.float32, torch.float16, torch.bfloat16)  # In the order of flipmark_type.
STEP = Struct("3i2f")  # The tokens accepted and drawn, `marked`, and the bits before and in it.
STEP_WORDS = STEP.size // 4


class Marking(IntEnum):
    UNMARKED = 0
    BY_RACE = 1
    BY_GREEN_LIST = 2


def _fields(kind: type, names: str) -> list[tuple[str, type]]:
    return [(name, kind) for name in names.split()]


class Settings(Structure):
    _fields_ = [
        *_fields(c_uint8 * 32, "secret fresh"),
        *_fields(c_double, "temperature top_p min_p warm_up_bits"),
        *_fields(c_uint32, "top_k variant green_limit"),
        *_fields(c_float, "bias"),
        *_fields(c_int32, "context marking permute_and_flip min_p_first"),
    ]


class Response(Structure):
    _fields_ = [
        ("settings", Settings),
        *_fields(c_int32, "inherited length capacity chosen failure arrivals"),
    ]


class Request(Structure):
    _fields_ = [
        ("settings", Settings),
        *_fields(c_int32, "active counted inherited begun"),
        ("before", c_float),
        ("tabled", c_int32),
    ]


class Batch(Structure):
    _fields_ = [
        *_fields(c_void_p, "logits"),
        *_fields(c_int64, "row_stride stride"),
        *_fields(c_void_p, "scratch"),
        *_fields(c_int64, "scratch_stride"),
        *_fields(c_void_p, "isolated"),
        *_fields(c_int32, "rows vocabulary parts"),
    ]


class Responses(Structure):
    _fields_ = [
        *_fields(c_void_p, "table tokens ids"),
        *_fields(c_int64, "ids_stride"),
        *_fields(c_int32, "length follows accepts"),
    ]


class Acceptance(Structure):
    _fields_ = [*_fields(c_void_p, "response token"), *_fields(c_int64, "value")]


class Listing(Structure):
    _fields_ = _fields(c_void_p, "plans lists")


class Engine(Structure):
    _fields_ = [
        *_fields(c_void_p, "requests steps tally arrivals contexts all_ids"),
        *_fields(c_int64, "all_ids_stride"),
        *_fields(c_void_p, "prompt_lengths prefill_lengths slots offsets inputs positions"),
        *_fields(c_int32, "ring table_size"),
    ]


def settings_of(sampler: Sampler, *, min_p_first: bool = False) -> Settings:
    """The core has checked a sampler's options. With no seed, each call gives new fresh noise."""
    options = options_of(sampler)
    key, seed = options.key, options.seed
    settings = Settings(
        fresh=tuple(os.urandom(32) if seed is None else seed.to_bytes(32, "little")),
        temperature=options.temperature,
        top_p=options.top_p,
        min_p=options.min_p,
        warm_up_bits=options.warm_up_bits,
        top_k=options.top_k,
        variant=max(options.payload, 0),
        permute_and_flip=options.rule != "softmax" if key is None else key.rule == "pf",
        min_p_first=min_p_first,
    )
    if key is not None:
        settings.secret = tuple(secret_of(key))
        settings.context = key.context
        settings.marking = {"race": Marking.BY_RACE, "green": Marking.BY_GREEN_LIST}[
            str(key.gpu_kernel)
        ]
        settings.green_limit, settings.bias = round(256 * key.gamma), key.delta
    return settings
