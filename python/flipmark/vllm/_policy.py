"""What the operator has asked for, and what follows from it for one request."""

import os
from dataclasses import dataclass, field
from functools import cache
from typing import Any

from .._core import UnmarkableError
from .._key import Key
from .._sampler import Sampler
from .._secrets import hides_secrets
from .._vocabulary import Vocabulary

# In a request's extra_args, the middleware puts its key's id, a space, and a name of its own.
TICKET = "flipmark_ticket"
AUDIT_FLAGS = "--middleware flipmark.vllm.Audit --worker-extension-cls flipmark.vllm.AuditedWorker"

_SWITCH = {"1": True, "true": True, "on": True, "0": False, "false": False, "off": False}
# Whether settings can be marked does not depend on the model's tokens.
_ANY_VOCABULARY = Vocabulary([b"a"])


class OptedOut(ValueError):
    pass


@dataclass
class Policy:
    key_path: str
    log_path: str | None
    payload: int | None
    requests_give_payloads: bool
    allows_opt_out: bool
    serves_greedy: bool
    ensure: int
    ensure_depth: float | None
    reasoning_end: str | None
    # By id, oldest first. None is dropped, since a response ends with the key that it began with.
    keys: dict[str, Key] = field(default_factory=dict)
    is_audited: bool = False

    @hides_secrets
    def read_key(self) -> Key:
        """What the key file holds now, if it suits the other settings."""
        key = Key.load(self.key_path)
        try:
            self.plain_sampler(key)
        except ValueError as error:
            others = "FLIPMARK_ENSURE and FLIPMARK_PAYLOAD" if self.ensure else "FLIPMARK_PAYLOAD"
            raise ValueError(f"check FLIPMARK_KEY and {others}: {error}") from None
        return key

    @property
    def first_key(self) -> Key:
        return next(iter(self.keys.values()))

    def key_for(self, params: Any) -> Key:
        return self.keys.get(ticket_of(params).partition(" ")[0], self.first_key)

    def payload_for(self, params: Any) -> int | None:
        if not self.requests_give_payloads:
            return self.payload
        return _whole_number("flipmark_payload", (params.extra_args or {}).get("flipmark_payload"))

    def _sampler(self, key: Key, vocabulary: Any = _ANY_VOCABULARY, **options: Any) -> Sampler:
        return Sampler(
            key,
            vocabulary=vocabulary,
            ensure=self.ensure,
            ensure_depth=self.ensure_depth,
            **options,
        )

    def plain_sampler(self, key: Key) -> Sampler:
        return self._sampler(key, payload=0 if self.requests_give_payloads else self.payload)

    def sampler_for(self, params: Any, **options: Any) -> Sampler:
        """Raises OptedOut or UnmarkableError for a request that will carry no mark."""
        if params.trace_decode_token_ids is not None:
            raise OptedOut("trace_decode_token_ids would replace the marked tokens")
        # Some front ends skip validate_params, so an opt-out that is not allowed is ignored here.
        if self.allows_opt_out and not _wants_mark(params.extra_args or {}):
            raise OptedOut("the request has opted out")
        sampler = self._sampler(
            self.key_for(params),
            payload=self.payload_for(params),
            **settings_of(params),
            **options,
        )
        sampler.constrain(is_constrained(params))
        return sampler

    def check(self, params: Any) -> None:
        """Raises ValueError, with a message for the client, if the request may not be served."""
        extra = params.extra_args or {}
        if self.log_path and not self.is_audited:
            raise ValueError(f"FLIPMARK_LOG is set, so this server must be given {AUDIT_FLAGS}")
        if TICKET in extra and not self.is_audited:
            raise ValueError(f"{TICKET} is the server's own: leave it out of vllm_xargs")
        if not _wants_mark(extra) and not self.allows_opt_out:
            raise ValueError("this server marks every response: leave flipmark out of vllm_xargs")
        if "flipmark_payload" in extra and not self.requests_give_payloads:
            raise ValueError("this server takes no payloads: leave flipmark_payload out")
        try:
            self.sampler_for(params, seed=0)
        except OptedOut as error:
            if not self.allows_opt_out:
                raise ValueError(f"this server marks every response, and {error}") from None
        except UnmarkableError:
            if not self.serves_greedy:
                raise ValueError(
                    "this server marks every response, and cannot mark greedy decoding: use a "
                    "temperature above 0, top_k other than 1, and min_p below 1"
                ) from None


def settings_of(params: Any) -> dict[str, Any]:
    return {
        "temperature": params.temperature and min(params.temperature, 1e9),
        "top_k": min(max(params.top_k, 0), 2**24),
        "top_p": params.top_p,
        "min_p": params.min_p,
    }


def is_constrained(params: Any) -> bool:
    """Schemas, and tool calls that are required, all become structured outputs."""
    return params.structured_outputs is not None


def ticket_of(params: Any) -> str:
    return str((params.extra_args or {}).get(TICKET, ""))


def _wants_mark(extra: dict[str, Any]) -> bool:
    wish = _SWITCH.get(str(extra.get("flipmark", 1)).lower())
    if wish is None:
        raise ValueError('flipmark in vllm_xargs must be "on" or "off"')
    return wish


def _whole_number(name: str, value: object) -> int:
    if not str(value).isdecimal():
        raise ValueError(f"{name} must be given as a whole number, from 0")
    return int(str(value))


def _setting(name: str) -> str:
    return os.environ.get(name, "").strip()


def _choice(name: str, default: str, other: str) -> str:
    choice = _setting(name).lower() or default
    if choice not in (default, other):
        raise ValueError(f"{name} is {choice!r}, but must be {default} or {other}")
    return choice


def _ensure_depth() -> float | None:
    depth = _setting("FLIPMARK_ENSURE_DEPTH")
    if depth and not (depth.replace(".", "", 1).isdecimal() and _setting("FLIPMARK_ENSURE")):
        raise ValueError("FLIPMARK_ENSURE_DEPTH must be a number of nats, beside FLIPMARK_ENSURE")
    return float(depth) if depth else None


@cache
@hides_secrets
def operators_policy() -> Policy:
    """vLLM's front end and each of its workers read the same variables."""
    path = _setting("FLIPMARK_KEY")
    if not path or "secret =" in path:
        raise ValueError("set FLIPMARK_KEY to the path of a key file, which flipmark keygen makes")
    payload = _setting("FLIPMARK_PAYLOAD").lower()
    from_requests = payload == "request"
    fixed = _whole_number("FLIPMARK_PAYLOAD", payload) if payload and not from_requests else None
    policy = Policy(
        key_path=os.path.expanduser(path),
        log_path=os.path.expanduser(_setting("FLIPMARK_LOG")) or None,
        payload=fixed,
        requests_give_payloads=from_requests,
        allows_opt_out=_choice("FLIPMARK_OPT_OUT", "refuse", "allow") == "allow",
        serves_greedy=_choice("FLIPMARK_GREEDY", "serve", "refuse") == "serve",
        ensure=_whole_number("FLIPMARK_ENSURE", _setting("FLIPMARK_ENSURE") or 0),
        ensure_depth=_ensure_depth(),
        reasoning_end=os.environ.get("FLIPMARK_REASONING_END"),
    )
    key = policy.read_key()
    policy.keys[key.id] = key
    return policy
