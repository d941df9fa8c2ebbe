"""Plotly's script, served from the installed package, so that there is no need for a CDN."""

from importlib.metadata import version
from importlib.resources import files

from starlette.datastructures import MutableHeaders
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route
from starlette.types import ASGIApp, Message, Receive, Scope, Send

ADDRESS = f"plotly-{version('plotly')}.js"
# Chromium then compiles the script in the background, and not piece by piece while the page stands still.
_COMPILE_HINT = b"//# allFunctionsCalledOnLoad\n"


async def _send(request: Request) -> Response:
    script = (files("plotly") / "package_data" / "plotly.min.js").read_bytes()
    headers = {"Cache-Control": "public, immutable, max-age=31536000"}
    if request.url.hostname in ("127.0.0.1", "localhost", "::1"):
        headers["Content-Encoding"] = "identity"  # compressing it would take longer than sending it
    return Response(_COMPILE_HINT + script, headers=headers, media_type="text/javascript")


def _preloading(app: ASGIApp) -> ASGIApp:
    """A page's headers name the script, so that the browser compiles it while Streamlit's own starts."""

    async def answer(scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_link(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                if headers.get("Content-Type", "").startswith("text/html"):
                    headers.append("Link", f"<{ADDRESS}>; rel=preload; as=script")
            await send(message)

        await app(scope, receive, send_with_link)

    return answer


PRELOADING = Middleware(_preloading)
ROUTE = Route(f"/{{base:path}}{ADDRESS}", _send)
