"""The way in: one server's sessions, events and models."""

from collections.abc import Callable, Coroutine, Mapping
from functools import wraps
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Concatenate, ParamSpec, TypeVar

from pydantic import JsonValue, TypeAdapter, ValidationError

from kinecue.protocol import ModelDetails, ModelSummary, SessionStatus
from kinecue_client.address import Address, segment
from kinecue_client.errors import ClientError, RefusedError, UnreachableError
from kinecue_client.producer import AsyncProducer, Producer
from kinecue_client.stream import block
from kinecue_client.subscriber import AsyncSubscriber, Subscriber

if TYPE_CHECKING:
    import httpx

P = ParamSpec("P")
T = TypeVar("T")

_PATIENCE_S = 120.0  # The first model of a method is checked only after its kernels are compiled.
_MAX_UPLOAD_BYTES = 64 * 2**20


class _Server:
    def __init__(self, url: str | None = None, token: str | None = None) -> None:
        """Without arguments, KINECUE_URL or http://127.0.0.1:8000, and KINECUE_TOKEN. Connects to nothing yet."""
        self._address = Address(url, token)
        self.url = self._address.url


def _opening(kind: Callable[Concatenate[Address, P], T]) -> Callable[Concatenate[_Server, P], T]:
    """A method that makes a producer or subscriber for this server, and takes the rest of its arguments."""

    def method(server: _Server, /, *arguments: P.args, **options: P.kwargs) -> T:
        return kind(server._address, *arguments, **options)

    return method


class AsyncClient(_Server):
    produce = _opening(AsyncProducer)
    subscribe = _opening(AsyncSubscriber)

    async def models(self) -> list[ModelSummary]:
        return self._parse(list[ModelSummary], await self.request("GET", "/v1/models"))

    async def model(self, name: str) -> ModelDetails:
        return self._parse(ModelDetails, await self.request("GET", _model(name)))

    async def upload_model(self, name: str, model: bytes | str | PathLike[str]) -> ModelSummary:
        """Store a model, given as its file's path or content, in place of any of that name."""
        content = model if isinstance(model, bytes) else _read(Path(model))
        return self._parse(ModelSummary, await self.request("PUT", _model(name), content=content))

    async def download_model(self, name: str) -> bytes:
        return (await self.request("GET", f"{_model(name)}/file")).content

    async def adjust_model(self, name: str, settings: Mapping[str, JsonValue]) -> ModelSummary:
        """Change settings that need no new training, such as `{"sensitivity": "strict"}`."""
        return self._parse(ModelSummary, await self.request("PATCH", _model(name), json={"settings": dict(settings)}))

    async def delete_model(self, name: str) -> None:
        await self.request("DELETE", _model(name))

    async def sessions(self) -> list[SessionStatus]:
        return self._parse(list[SessionStatus], await self.request("GET", "/v1/sessions"))

    async def request(
        self, method: str, path: str, *, json: JsonValue = None, content: bytes | None = None
    ) -> "httpx.Response":
        """Any REST call, with the token. An answer other than success raises ClientError."""
        import httpx  # Streaming does without it, and starts a tenth of a second sooner.

        address = self._address
        headers = {"Authorization": f"Bearer {address.token}"} if address.token else {}
        # Loading the certificates takes longer than a whole call, and plain HTTP has no use for them.
        verify, timeout = self.url.startswith("https"), httpx.Timeout(_PATIENCE_S, connect=5)
        try:
            async with httpx.AsyncClient(verify=verify, trust_env=not address.local, timeout=timeout) as http:
                url = f"{self.url}/{path.lstrip('/')}"
                response = await http.request(method, url, headers=headers, json=json, content=content)
        except (httpx.RequestError, httpx.InvalidURL) as error:
            raise address.unreachable(error) from None
        if response.is_success:
            return response
        try:
            message, code = response.json()["message"], response.json()["code"]
        except (ValueError, LookupError, TypeError):
            message, code = f"{self.url} answered {method} with HTTP {response.status_code}. Check the address.", None
        raise UnreachableError(message) if response.is_server_error else RefusedError(message, code)

    def _parse(self, kind: type[T], response: "httpx.Response") -> T:
        try:
            return TypeAdapter(kind).validate_json(response.content)
        except ValidationError as error:
            raise ClientError(f"What answers at {self.url} does not speak Kinecue's protocol.") from error


def _blocking(
    call: Callable[Concatenate[AsyncClient, P], Coroutine[Any, Any, T]],
) -> Callable[Concatenate["Client", P], T]:
    @wraps(call)
    def method(client: "Client", /, *arguments: P.args, **options: P.kwargs) -> T:
        return block(call(AsyncClient(client.url, client._address.token), *arguments, **options))

    return method


class Client(_Server):
    """`AsyncClient` for code without an event loop. Its connections run on a thread of their own."""

    produce = _opening(Producer)
    subscribe = _opening(Subscriber)
    models = _blocking(AsyncClient.models)
    model = _blocking(AsyncClient.model)
    upload_model = _blocking(AsyncClient.upload_model)
    download_model = _blocking(AsyncClient.download_model)
    adjust_model = _blocking(AsyncClient.adjust_model)
    delete_model = _blocking(AsyncClient.delete_model)
    sessions = _blocking(AsyncClient.sessions)
    request = _blocking(AsyncClient.request)


def _model(name: str) -> str:
    if not name or "/" in name:
        raise ClientError(f"{name[:64]!r} cannot name a model. Choose a name without a slash.")
    return f"/v1/models/{segment(name)}"


def _read(path: Path) -> bytes:
    with path.open("rb") as file:
        content = file.read(_MAX_UPLOAD_BYTES + 1)
        if len(content) > _MAX_UPLOAD_BYTES:
            raise ClientError(f"{path} is too large to be a model. Give a file that `kinecue train` wrote.")
    return content
