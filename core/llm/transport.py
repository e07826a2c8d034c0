"""Inspects the HTTP requests that litellm sends for one model call.

litellm builds its own clients, follows redirects with provider-specific key headers, drops
parameters and rewrites status codes. Wrapping the clients' `send` is the one point that every
provider passes. Requests made outside `intercept_requests` are unaffected.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from functools import cache, wraps
from typing import Any

lazy import httpx
lazy import httpx2

from .credentials import Route


class BlockedRequestError(Exception):
    """The request was not sent: it violates its `Route`, or repeats an unanswered one."""


@dataclass
class Exchange:
    """The last request of a call, and its response."""

    route: Route
    request: Any = None
    response: Any = None
    violation: str = ""
    is_unanswered: bool = False
    """The request may have reached the server, and no complete response has arrived."""

    @contextmanager
    def track_request(self, request: Any) -> Iterator[None]:
        if self.is_unanswered:  # litellm resends after a disconnect, which could be billed twice.
            raise BlockedRequestError("the connection closed before a response")
        if violation := self.route.find_violation(str(request.url), request.headers):
            self.violation = violation
            raise BlockedRequestError(violation)
        self.request, self.response, self.is_unanswered = request, None, True
        try:
            yield
        except httpx.ConnectError, httpx2.ConnectError, httpx.ConnectTimeout, httpx2.ConnectTimeout:
            self.is_unanswered = False
            raise
        self.is_unanswered = False


_current_exchange: ContextVar[Exchange | None] = ContextVar("exchange", default=None)


def _wrap_clients(module: Any) -> None:
    send_sync, send_async = module.Client.send, module.AsyncClient.send

    @wraps(send_sync)
    def intercept_sync(client: Any, request: Any, **options: Any) -> Any:
        if (exchange := _current_exchange.get()) is None:
            return send_sync(client, request, **options)
        with exchange.track_request(request):
            response = send_sync(client, request, **options | {"follow_redirects": False})
            response.read()
        exchange.response = response
        return response

    @wraps(send_async)
    async def intercept_async(client: Any, request: Any, **options: Any) -> Any:
        if (exchange := _current_exchange.get()) is None:
            return await send_async(client, request, **options)
        with exchange.track_request(request):
            response = await send_async(client, request, **options | {"follow_redirects": False})
            await response.aread()
        exchange.response = response
        return response

    module.Client.send, module.AsyncClient.send = intercept_sync, intercept_async


@cache
def _install_wrappers() -> None:
    _wrap_clients(httpx)  # litellm's own providers.
    _wrap_clients(httpx2)  # The OpenAI SDK.


@contextmanager
def intercept_requests(exchange: Exchange) -> Iterator[None]:
    _install_wrappers()
    token = _current_exchange.set(exchange)
    try:
        yield
    finally:
        _current_exchange.reset(token)
