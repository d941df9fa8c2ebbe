"""Plotly's script, served from the installed package, so that there is no need for a CDN."""

from importlib.metadata import version
from importlib.resources import files

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

ADDRESS = f"plotly-{version('plotly')}.js"
# Chromium then compiles the script in the background, and not piece by piece while the page stands still.
_COMPILE_HINT = b"//# allFunctionsCalledOnLoad\n"


async def _send(request: Request) -> Response:
    script = (files("plotly") / "package_data" / "plotly.min.js").read_bytes()
    headers = {"Cache-Control": "public, immutable, max-age=31536000"}
    if request.url.hostname in ("127.0.0.1", "localhost", "::1"):
        headers["Content-Encoding"] = "identity"  # compressing it would take longer than sending it
    return Response(_COMPILE_HINT + script, headers=headers, media_type="text/javascript")


ROUTE = Route(f"/{{base:path}}{ADDRESS}", _send)
