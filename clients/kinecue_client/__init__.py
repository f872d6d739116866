"""Send frames to a Kinecue server, follow its transitions and manage its models, from blocking or asyncio code."""

from kinecue_client.client import AsyncClient, Client
from kinecue_client.errors import ClientError, RefusedError, UnreachableError
from kinecue_client.producer import AsyncProducer, Producer
from kinecue_client.subscriber import AsyncSubscriber, Gap, Subscriber

__all__ = [
    "AsyncClient",
    "AsyncProducer",
    "AsyncSubscriber",
    "Client",
    "ClientError",
    "Gap",
    "Producer",
    "RefusedError",
    "Subscriber",
    "UnreachableError",
]
