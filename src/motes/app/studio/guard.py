"""Keeps every other web page, and every other user of the machine, out of the studio."""

from secrets import compare_digest

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

_SAFETY_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    ),
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}
_REFUSAL = "Open the full address that `motes studio` printed."


class Guard:
    """Middleware that lets a request through only with the right token, Host and Origin.

    The token is the first part of the path, so every relative address carries it. A cookie would
    not do: browsers hand it to every other port of localhost.
    """

    def __init__(self, app: ASGIApp, token: str, port: int) -> None:
        self._app = app
        self._token = token.encode()
        self._hosts = {f"127.0.0.1:{port}", f"localhost:{port}"}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_SAFETY_HEADERS)
            await send(message)

        if scope["type"] == "lifespan" or self._is_ours(scope):
            await self._app(scope, receive, send_with_headers)
        elif scope["type"] == "websocket":
            await send({"type": "websocket.close"})
        else:
            await PlainTextResponse(_REFUSAL, 403)(scope, receive, send_with_headers)

    def _is_ours(self, scope: Scope) -> bool:
        headers = Headers(scope=scope)
        host, origin = headers.get("host"), headers.get("origin")
        token = scope["path"].removeprefix("/").partition("/")[0]
        # A browser leaves Origin out when it reads its own pages, but never when it writes.
        is_plain_read = origin is None and scope.get("method") in ("GET", "HEAD")
        return (
            host in self._hosts
            and (is_plain_read or origin == f"http://{host}")
            and compare_digest(token.encode(errors="replace"), self._token)
        )
