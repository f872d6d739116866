"""MediaPipe's files for the console's camera, so that the page need talk to no other host."""

import asyncio

from fastapi import APIRouter, Request
from fastapi.responses import FileResponse

from kinecue.downloads import TRACKER_FILES, DownloadError, tracker_file
from kinecue_service.errors import ServiceError
from kinecue_service.routes import TheReplica

router = APIRouter()


@router.api_route("/tracker/{name:path}", methods=["GET", "HEAD"], include_in_schema=False)
async def tracker(name: str, request: Request, replica: TheReplica) -> FileResponse:
    """The files are public, and a browser can send no token for a script, so this needs none."""
    if name not in TRACKER_FILES:
        raise ServiceError("not_found", f"The tracker's files are {', '.join(TRACKER_FILES)}.")
    try:
        # One at a time, so that waiting for a slow download cannot take up all of the server's threads.
        async with request.app.state.fetching:
            path = await asyncio.to_thread(tracker_file, name, replica.settings.tracker_dir)
    except DownloadError as error:
        raise ServiceError("busy", str(error)) from None
    return FileResponse(path, media_type=TRACKER_FILES[name].media_type, headers={"Cache-Control": "no-cache"})
