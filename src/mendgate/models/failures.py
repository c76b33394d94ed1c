"""Whose fault a provider's error is, in words that name the next step."""

from __future__ import annotations

import os
import re
from dataclasses import dataclass
from http import HTTPStatus
from urllib.parse import urlsplit

from mendgate.errors import ContextWindowError, InputError, MendgateError, ModelError, RejectedError

_TOO_LONG = re.compile(r"context[ _](length|window|size)|prompt is too long", re.IGNORECASE)
_LONGEST_DETAIL = 300


@dataclass(frozen=True)
class Endpoint:
    model: str
    origin: str
    variables: str
    """The prefix of the provider's environment variables."""

    def rejected(self, status: int, body: object) -> MendgateError:
        detail = _message_in(body)
        if status in (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN):
            # The provider's own words are left out, since they may quote the key.
            return InputError(
                f"{self.origin} rejected the key (HTTP {status}): check {self.variables}_API_KEY."
            )
        if status == HTTPStatus.NOT_FOUND:
            return InputError(
                f"{self.origin} does not know the model {self.model} ({detail}): "
                f"check the name and {self.variables}_BASE_URL."
            )
        if status == HTTPStatus.REQUEST_ENTITY_TOO_LARGE or _TOO_LONG.search(detail):
            return ContextWindowError(
                f"The request is beyond the context window of {self.model} ({detail}): shorten it."
            )
        if status in (HTTPStatus.BAD_REQUEST, HTTPStatus.UNPROCESSABLE_ENTITY):
            return RejectedError(f"{self.origin} rejected the request for {self.model}: {detail}.")
        return ModelError(f"{self.origin} failed with HTTP {status}: {detail}. Try again later.")

    def timed_out(self) -> ModelError:
        return ModelError(f"{self.origin} did not answer in time: raise the `timeout` setting.")

    def unreachable(self) -> ModelError:
        return ModelError(
            f"Cannot reach {self.origin}: check that it is running, and {self.variables}_BASE_URL."
        )

    def garbled(self) -> ModelError:
        return ModelError(
            f"{self.origin} answered with something that is not a model's reply: "
            f"check {self.variables}_BASE_URL."
        )


def check_variables(prefix: str) -> None:
    """The SDKs meet a mistyped key or address with errors that do not name it."""
    for name in (f"{prefix}_API_KEY", f"{prefix}_AUTH_TOKEN"):
        key = os.environ.get(name, "")
        if key != key.strip() or not (key.isascii() and key.isprintable()):
            raise InputError(f"{name} holds a line break or a stray character: set it again.")
    address = os.environ.get(f"{prefix}_BASE_URL")
    if address is not None and not _is_address(address):
        raise InputError(f"{prefix}_BASE_URL is not an address, such as http://localhost:8000.")


def _is_address(text: str) -> bool:
    try:
        url = urlsplit(text)
        has_host = bool((url.hostname or "").encode("idna")) and url.port != 0
    except ValueError:
        return False
    return has_host and url.scheme in ("http", "https") and not re.search(r"\s", text)


def well_formed(text: str) -> str:
    """JSON can carry half of a surrogate pair, which no file, pipe or request can."""
    return text.encode(errors="replace").decode()


def continued(opening: str, text: str) -> str:
    """A whole reply. Some servers repeat the opening that they were given, and some do not."""
    return opening + well_formed(text).removeprefix(opening)


def _message_in(body: object) -> str:
    while isinstance(body, dict) and (inner := body.get("error") or body.get("message")):
        body = inner
    return " ".join(well_formed(str(body)).split())[:_LONGEST_DETAIL].rstrip(".")
