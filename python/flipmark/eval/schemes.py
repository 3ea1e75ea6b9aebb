"""One way in for flipmark's schemes, for unmarked decoders and for a researcher's own class."""

import math
import secrets
from abc import ABC, abstractmethod
from functools import cached_property
from operator import index
from typing import Any, Protocol

import numpy

from .._core import VERSION
from .._detect import detect
from .._key import Key
from .._model_vocabulary import vocabulary_of
from .._sampler import Sampler
from .model import Model
from .plan import Spec
from .writers import BeamSearch, Draw, Drawing, Logits, Writer

_KEY_SETTINGS = ("words", "context", "variants", "gamma", "delta", "undetectable", "seed_bits")
_CUT_SETTINGS = ("top_k", "top_p", "min_p")
_SAMPLER_SETTINGS = (*_CUT_SETTINGS, "warm_up_bits", "ensure", "ensure_depth")
_SHORT_CONTEXT_FACTOR = 100


class Scheme(Protocol):
    """What `--scheme` takes. Each answer is drawn by a new instance, which may keep state.

    A class whose test is slow may set `trial_share`, to get that share of `--trials`.
    """

    def __init__(self, secret: int, tokenizer: Any, **settings: Any) -> None:
        """`secret` has 63 bits, and `tokenizer` is the writer's, from transformers."""

    def draw(self, logits: Logits, tokens: list[int], temperature: float) -> int:
        """The token that follows the answer's `tokens`. Logits outside the top k are -inf."""

    def log10_p(self, text: str) -> float:
        """Of the text's p-value."""


def _options(spec: Spec, *known: str) -> dict[str, Any]:
    for name in spec.options.keys() - known:
        raise ValueError(f"there is no setting {name}: choose from {', '.join(known)}")
    return spec.options


class Decoder(ABC):
    """A scheme and its settings, on one model."""

    version = VERSION
    trial_share = 1.0
    key_settings: object = None  # Decoders for which these are equal share their keys.

    def __init__(self, spec: Spec, model: Model, top_k: int) -> None:
        self.spec, self.model, self.top_k = spec, model, top_k

    def new_key(self) -> str:
        """The text of a key file."""
        return ""

    @abstractmethod
    def new_draw(self, key: str, temperature: float, prompt: list[int]) -> Draw: ...

    def new_writer(self, key: str, temperature: float, prompt: list[int]) -> Writer:
        return Drawing(self.new_draw(key, temperature, prompt), self.model.ends)

    def test(self, key: str, text: str) -> dict[str, float]:
        """Columns of a row."""
        return {}

    def facts(self) -> dict[str, Any]:
        """Columns that all of its rows share."""
        return {"top_k": self.spec.options.get("top_k", self.top_k)}


class Unmarked(Decoder):
    def new_draw(self, key: str, temperature: float, prompt: list[int]) -> Draw:
        options = {"top_k": self.top_k, **_options(self.spec, *_CUT_SETTINGS)}
        rule: Any = "softmax" if self.spec.scheme == "softmax" else "pf"
        return Sampler(None, rule=rule, temperature=temperature, **options).sample

    def new_writer(self, key: str, temperature: float, prompt: list[int]) -> Writer:
        if self.spec.scheme != "beam-search":
            return super().new_writer(key, temperature, prompt)
        beams = _options(self.spec, "beams").get("beams", 4)
        if index(beams) < 1:
            raise ValueError(f"beams must be at least 1, not {beams}")
        return BeamSearch(beams, self.model.ends)


class Keyed(Decoder):
    def __init__(self, spec: Spec, model: Model, top_k: int) -> None:
        super().__init__(spec, model, top_k)
        options = _options(spec, *_KEY_SETTINGS, *_SAMPLER_SETTINGS)
        self._key_options = {x: options.pop(x) for x in _KEY_SETTINGS if x in options}
        self._sampler_options = {"top_k": top_k, **options}
        if self._key_options.get("words") or options.get("ensure"):
            self._sampler_options["vocabulary"] = vocabulary_of(model.tokenizer)
        self.key_settings = spec.scheme, self._key_options
        self._last = "", self.example

    @cached_property
    def example(self) -> Key:
        return Key.parse(self.new_key())

    def open(self, key: str) -> Key:
        if self._last[0] != key:
            self._last = key, Key.parse(key)
        return self._last[1]

    def new_key(self) -> str:
        scheme: Any = self.spec.scheme
        tokenizer = None if self._key_options.get("words") else self.model.name
        return Key.generate(scheme, tokenizer, **self._key_options).export()

    def new_draw(self, key: str, temperature: float, prompt: list[int]) -> Draw:
        variants = self.example.variants
        payload = variants // 2 if variants > 1 else None
        options = self._sampler_options
        sampler = Sampler(self.open(key), temperature=temperature, payload=payload, **options)
        sampler.read_prompt(prompt)
        return sampler.sample

    def test(self, key: str, text: str) -> dict[str, float]:
        opened = self.open(key)
        return {
            "log10_p": detect(opened, text).log10_p,
            "log10_p_whole": detect(opened, text, whole=True).log10_p,
        }

    def facts(self) -> dict[str, Any]:
        is_short = self.example.context < 2 and not self.example.seed_bits
        return {**super().facts(), "safety_factor": _SHORT_CONTEXT_FACTOR if is_short else 1}


class Outside(Decoder):
    def __init__(self, spec: Spec, model: Model, top_k: int) -> None:
        super().__init__(spec, model, top_k)
        assert spec.plugin
        self._class, self.version = spec.plugin.code, spec.plugin.version
        for method in ("draw", "log10_p"):
            if not callable(getattr(self._class, method, None)):
                raise ValueError(f"it needs a method called {method}: see examples/eval_scheme.py")
        self.trial_share = getattr(self._class, "trial_share", 1.0)
        self.key_settings = spec.name
        self._last: tuple[str, Any] = "", None

    def _new(self, key: str) -> Scheme:
        scheme: Scheme = self._class(int(key), self.model.tokenizer, **self.spec.options)
        return scheme

    def new_key(self) -> str:
        return f"{secrets.randbits(63)}\n"

    def _cut(self, row: Logits) -> Logits:
        if not 0 < self.top_k < len(row):
            return row.copy()
        floor = numpy.partition(row, -self.top_k)[-self.top_k]
        return numpy.where(row >= floor, row, numpy.float32(-numpy.inf))

    def new_draw(self, key: str, temperature: float, prompt: list[int]) -> Draw:
        scheme, tokens = self._new(key), list[int]()

        def draw(row: Logits) -> int:
            token = index(scheme.draw(self._cut(row), tokens.copy(), temperature))
            if not 0 <= token < len(row) or row[token] == -numpy.inf:
                raise ValueError(f"{self.spec.name} drew {token}, which the model cannot write")
            tokens.append(token)
            return token

        return draw

    def test(self, key: str, text: str) -> dict[str, float]:
        if self._last[0] != key:
            self._last = key, self._new(key)
        found = float(self._last[1].log10_p(text))
        if not found <= 1e-9:
            raise ValueError(f"{self.spec.name} gave {found}, but log10 of a p-value is at most 0")
        # A p-value that underflowed to 0 is at most the least double.
        found = math.log10(math.ulp(0)) if found == -math.inf else min(found, 0)
        return {"log10_p": found, "log10_p_whole": found}


def decoder_of(spec: Spec, model: Model, top_k: int) -> Decoder:
    return (Outside if spec.plugin else Keyed if spec.is_marked else Unmarked)(spec, model, top_k)
