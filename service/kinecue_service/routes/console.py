"""The web console: one page at `/`, whose scripts and styles are the files of the folder `console`."""

import mimetypes
from pathlib import Path

from fastapi import APIRouter, Response
from fastapi.responses import FileResponse
from fastapi.staticfiles import StaticFiles
from starlette.types import Scope

FOLDER = Path(__file__).parents[1] / "console"

_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; base-uri 'none'; "
    "form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types tracker"
)
# A worker has the policy that came with its own script. This one runs MediaPipe, whose reports to Google it blocks.
_WORKER, _WORKER_POLICY = "worker.js", "default-src 'none'; script-src 'self' 'wasm-unsafe-eval'; connect-src 'self'"
_HEADERS = {"Content-Security-Policy": _POLICY, "Referrer-Policy": "no-referrer", "Cache-Control": "no-cache"}

# Windows's registry may call scripts plain text, which browsers refuse to run.
mimetypes.add_type("text/javascript", ".js")

router = APIRouter()


class Assets(StaticFiles):
    """Files that browsers check on every load, so that an upgrade never mixes old modules with new."""

    async def get_response(self, path: str, scope: Scope) -> Response:
        response = await super().get_response(path, scope)
        response.headers.update(_HEADERS)
        if Path(path).name == _WORKER:
            response.headers["Content-Security-Policy"] = _WORKER_POLICY
        return response


@router.get("/", include_in_schema=False)
async def page() -> FileResponse:
    return FileResponse(FOLDER / "index.html", headers=_HEADERS)
