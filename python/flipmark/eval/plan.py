"""What is to be compared, and at which settings."""

import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

from . import plugins

WRITER = "HuggingFaceTB/SmolLM2-135M-Instruct"
JUDGE = "HuggingFaceTB/SmolLM2-360M-Instruct"
ALPHAS = (1e-2, 1e-6)
USUAL_TEMPERATURE = 0.7
SHORTEST_PREFIX = 8

KEYED = ("pf", "gumbel", "green-red", "unigram", "cgz")
UNMARKED = ("softmax", "permute-and-flip", "beam-search")
BASELINES = {
    "synthid": "flipmark.eval.baselines:SynthID",
    "transformers-green-red": "flipmark.eval.baselines:GreenRed",
}
_NAMES = (*KEYED, *UNMARKED, *BASELINES)

QUICK_STAGES = ("perplexity", "length", "edits", "false-positives")
STAGES = (*QUICK_STAGES, "model", "paraphrase", "long", "keyless", "decoders")

_BARE_EDITS = ("none", "copied", "pasted", "paraphrased")
_TEMPERATURES = (0.5, USUAL_TEMPERATURE, 1.0)
_SWEPT = ["pf", "pf:words", "gumbel", "green-red", "unigram", "synthid"]
_AT_ONE_TEMPERATURE = [
    "cgz",
    "gumbel:undetectable",
    "pf:undetectable",
    "pf:variants=1000",
    "transformers-green-red",
]


@dataclass(frozen=True)
class Spec:
    """A scheme with its settings, as in `pf:context=2`."""

    scheme: str
    settings: str = ""
    plugin: plugins.Plugin | None = field(default=None, repr=False)

    @property
    def name(self) -> str:
        return f"{self.scheme}:{self.settings}" if self.settings else self.scheme

    @property
    def options(self) -> dict[str, Any]:
        return options_of(self.settings)

    @property
    def is_marked(self) -> bool:
        return self.plugin is not None or self.scheme in KEYED


Arm = tuple[Spec, float]  # And its temperature.


def _value(text: str) -> object:
    for kind in (int, float):
        try:
            return kind(text)
        except ValueError:
            continue
    return {"true": True, "false": False}.get(text.lower(), text)


def options_of(settings: str) -> dict[str, Any]:
    parts = (setting.partition("=") for setting in settings.split(",") if setting)
    return {name.replace("-", "_"): _value(text) if given else True for name, given, text in parts}


def _temperature(value: Any) -> float:
    number = _value(value) if isinstance(value, str) else value
    if isinstance(number, str | bool) or not 0 <= number < math.inf:  # type: ignore[operator]
        raise ValueError(f"a temperature must be a number from 0 up, not {value!r}")
    return float(number)  # type: ignore[arg-type]


def _listed(items: Any) -> list[Any]:
    return list(items) if isinstance(items, Iterable) and not isinstance(items, str) else [items]


def _split(items: Any, separator: str = ",") -> list[Any]:
    """Takes one item or several, and lists with commas too."""
    return [
        x
        for item in _listed(items)
        for x in (re.split(separator, item) if isinstance(item, str) else [item])
    ]


def parse(source: Any, is_own: bool = False) -> tuple[Spec, float | None]:
    """With the temperature, if the settings fix one."""
    if not isinstance(source, str):
        plugin = plugins.load(source)
        return Spec(plugin.name, "", plugin), None
    scheme, *settings = re.split("[:,]", source)
    if scheme in _NAMES and not is_own:
        found = plugins.load(BASELINES[scheme]) if scheme in BASELINES else None
    elif is_own:
        found = plugins.load(":".join([scheme, *settings[:1]]))
        scheme, settings = found.name, settings[1:]
    else:
        raise ValueError(f"{scheme!r} is no scheme: choose {', '.join(_NAMES)}, or use --scheme")
    fixed = options_of(",".join(settings)).get("temperature")
    kept = sorted(x for x in settings if x and not x.startswith("temperature="))
    return Spec(scheme, ",".join(kept), found), None if fixed is None else _temperature(fixed)


def usual(temperatures: Iterable[float]) -> float:
    """The temperature at which a scheme is shown when there is room for only one."""
    return min(temperatures, key=lambda each: (round(abs(each - USUAL_TEMPERATURE), 6), each))


def choose_arms(schemes: Any, own_schemes: Any, temperatures: Any) -> list[Arm]:
    heats = [_temperature(x) for x in _split(temperatures or _TEMPERATURES)]
    # A comma starts another scheme only before a scheme's name. Other commas part settings.
    named = _split(schemes, f",(?=(?:{'|'.join(_NAMES)})(?:[:,]|$))") if schemes else _SWEPT
    own = [parse(source, is_own=True) for source in _listed(own_schemes)]
    arms: list[Arm] = []
    for spec, fixed in [*map(parse, named), *own]:
        arms += [(spec, heat) for heat in (heats if fixed is None else [fixed])]
    if not schemes:
        arms += [(parse(name)[0], usual(heats)) for name in _AT_ONE_TEMPERATURE]
    _refuse_namesakes([spec.name for spec in {spec for spec, _ in arms}], "schemes")
    return list(dict.fromkeys(arms))


def choose_attacks(attacks: Any) -> list[plugins.Plugin]:
    chosen = [plugins.load(source) for source in dict.fromkeys(_split(attacks))]
    _refuse_namesakes([*_BARE_EDITS, *(attack.name for attack in chosen)], "edits")
    return chosen


def _refuse_namesakes(names: Sequence[str], kind: str) -> None:
    for name in names:
        if names.count(name) > 1:
            raise ValueError(f"two {kind} are called {name}: rename one")


def choose_stages(stages: Any) -> list[str]:
    chosen = _split(stages)
    for stage in chosen:
        if stage not in (*STAGES, "all"):
            raise ValueError(f"{stage!r} is no stage: choose {', '.join(STAGES)} or all")
    return [stage for stage in STAGES if stage in chosen or "all" in chosen]


@dataclass(frozen=True)
class Plan:
    arms: list[Arm]
    attacks: list[plugins.Plugin]
    stages: list[str]
    tokens: int
    top_k: int
    trials: int

    @property
    def usual_arms(self) -> list[Arm]:
        """Each mark at one temperature, for the costly stages."""
        specs = dict.fromkeys(spec for spec, _ in self.arms if spec.is_marked)
        return [(spec, usual(heat for x, heat in self.arms if x == spec)) for spec in specs]

    @property
    def deadlines(self) -> list[int]:
        """The lengths by which some scheme promises to be found."""
        lengths = (spec.options.get("ensure") for spec, _ in self.arms)
        return sorted({length for length in lengths if isinstance(length, int) and length > 0})


def prefix_lengths(tokens: int) -> list[int]:
    """The prefixes of an answer that are tested: each is about 1.25 times the last."""
    rising = (round(SHORTEST_PREFIX * 1.25**step) for step in range(60))
    return [length for length in rising if length < tokens]
