"""The auditor's place in vLLM's server: its start and stop, SIGHUP, and the page of metrics."""

import asyncio
import signal
from collections.abc import Awaitable, Callable
from typing import Any, TypeAlias

from ._auditor import Auditor

Message: TypeAlias = dict[str, Any]
Receive: TypeAlias = Callable[[], Awaitable[Message]]
Send: TypeAlias = Callable[[Message], Awaitable[None]]


class Audit:
    """An ASGI middleware, for --middleware."""

    def __init__(self, app: Callable[[Message, Receive, Send], Awaitable[None]]) -> None:
        self._app = app

    async def __call__(self, scope: Message, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            await self._live(scope, receive, send)
        elif scope["path"].removeprefix(scope.get("root_path", "")).rstrip("/") == "/metrics":
            await self._add_metrics(scope, receive, send)
        else:
            await self._app(scope, receive, send)

    async def _live(self, scope: Message, receive: Receive, send: Send) -> None:
        engine = scope["app"].state.engine_client
        try:
            self._auditor = Auditor(engine, engine.model_config.served_model_name)
            await self._auditor.start()
        except (OSError, ValueError) as error:
            # uvicorn would take an exception to mean that there is nothing to start, and serve.
            await receive()
            await send({"type": "lifespan.startup.failed", "message": f"flipmark: {error}"})
            return
        read_key = self._auditor.key_may_have_changed.set
        asyncio.get_running_loop().add_signal_handler(signal.SIGHUP, read_key)

        async def receive_and_stop() -> Message:
            message = await receive()
            if message["type"] == "lifespan.shutdown":
                await self._auditor.stop()
            return message

        await self._app(scope, receive_and_stop, send)

    async def _add_metrics(self, scope: Message, receive: Receive, send: Send) -> None:
        """Ours can follow only the plain text format, uncompressed, which every scraper reads."""
        ours = b""

        async def send_with_ours(message: Message) -> None:
            nonlocal ours
            if message["type"] == "http.response.start" and message["status"] == 200:
                ours = self._auditor.trail.metrics().encode()
                message = message | {"headers": _without(message["headers"], b"content-length")}
            elif message["type"] == "http.response.body" and not message.get("more_body"):
                message = message | {"body": message.get("body", b"") + ours}
            await send(message)

        headers = _without(scope["headers"], b"accept", b"accept-encoding")
        await self._app(scope | {"headers": headers}, receive, send_with_ours)


def _without(headers: list[tuple[bytes, bytes]], *names: bytes) -> list[tuple[bytes, bytes]]:
    return [header for header in headers if header[0].lower() not in names]
