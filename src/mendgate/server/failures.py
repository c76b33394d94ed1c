"""Whatever goes wrong with a request, as an HTTP status and a message."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from mendgate.errors import InputError, MendgateError
from mendgate.models.failures import when_to_retry


class HttpError(MendgateError):
    """`verbatim` (a body) and `event` are an upstream's own error, in the client's dialect."""

    def __init__(
        self,
        status: int,
        message: str,
        headers: Mapping[str, str] | None = None,
        verbatim: bytes | None = None,
        event: dict[str, Any] | None = None,
    ) -> None:
        super().__init__(message)
        self.status = status
        self.headers = dict(headers or {})
        self.verbatim = verbatim
        self.event = event

    @property
    def with_wait(self) -> str:
        """The message, for a client that can no longer be sent `Retry-After`."""
        return (
            f"{self} {when_to_retry(self.headers)}" if "retry-after" in self.headers else str(self)
        )


STOPPING = HttpError(503, "The gateway is shutting down: try again.")


def as_http(error: MendgateError) -> HttpError:
    if isinstance(error, HttpError):
        return error
    return HttpError(400 if isinstance(error, InputError) else 502, str(error))


@contextmanager
def expecting_shape(status: int, complaint: str) -> Iterator[None]:
    """Unknown fields must survive, so no schema checks this JSON: reading it does."""
    try:
        yield
    except KeyError as error:
        raise HttpError(status, f"{complaint}: the field {error} is missing.") from None
    except (AttributeError, IndexError, RecursionError, TypeError, ValueError) as error:
        raise HttpError(status, f"{complaint}: {error}.") from None
