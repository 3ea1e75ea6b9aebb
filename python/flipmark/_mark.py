"""What the adapters share: a mark that replaces some of a model's methods until it is removed."""

from collections.abc import Callable, Iterable
from typing import Any, Self

from ._key import Key
from ._sampler import Sampler
from ._vocabulary import Memory

# One for the process, so that an answer is carried on under a new mark, or a model loaded again.
RECENT_RESPONSES = Memory()

# An engine does not know that a logits processor enforces a grammar, but its class's name says so.
_SIGNS_OF_GRAMMAR = ("grammar", "outlines", "formatenforcer", "llguidance", "prefixconstrained")


def has_grammar(processors: Iterable[object]) -> bool:
    names = " ".join(f"{kind.__module__}.{kind.__name__}" for kind in map(type, processors))
    return any(sign in names.lower() for sign in _SIGNS_OF_GRAMMAR)


class Mark:
    """`payload` may be changed between calls. `options` are for each response's Sampler."""

    def __init__(self, key: Key | None, payload: int | None, **options: Any) -> None:
        self.payload = payload
        self._key, self._options = key, options
        self._new_sampler()  # Refuses bad settings now, and not at the first call.

    def _new_sampler(self, **settings: Any) -> Sampler:
        memory = None if self._key is None else RECENT_RESPONSES
        options = {"payload": self.payload, "memory": memory, **self._options, **settings}
        return Sampler(self._key, **options)

    def _attach(self, model: Any, hooks: dict[str, Callable[..., Any]]) -> None:
        # The hooks are bound methods, so a deep copy of the model gets a mark of its own.
        if "_flipmark" in vars(model):
            raise ValueError("this model is already marked: call remove() on that mark first")
        self._model = model
        self._originals = {name: getattr(model, name) for name in hooks}
        self._shadowed = {name: vars(model)[name] for name in hooks if name in vars(model)}
        vars(model).update(hooks, _flipmark=self)

    def remove(self) -> None:
        """Puts the model back as it was."""
        attributes = vars(self._model)
        if attributes.get("_flipmark") is self:
            for name in ("_flipmark", *self._originals):
                attributes.pop(name, None)
            attributes.update(self._shadowed)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.remove()
