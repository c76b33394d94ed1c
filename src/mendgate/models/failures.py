"""Whose fault a provider's error is, in words that name the next step."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass
from http import HTTPStatus
from urllib.parse import urlsplit

import httpx2

from mendgate.errors import ContextWindowError, InputError, MendgateError, ModelError, RejectedError

_TOO_LONG = re.compile(r"context[ _](length|window|size)|prompt is too long", re.IGNORECASE)
_LONGEST_DETAIL = 300

# Reasons for the end of a reply, from both providers and from the servers that copy OpenAI's API.
OUT_OF_TOKENS = ("length", "model_length", "max_tokens", "model_context_window_exceeded")
FILTERED = ("content_filter", "refusal", "schema_enforcement_failed")
BROKEN_OFF = ("error", "abort", "insufficient_system_resource")


@dataclass(frozen=True)
class Endpoint:
    model: str
    origin: str
    variables: str
    """The prefix of the provider's environment variables."""

    def rejected(self, status: int, body: object, headers: Mapping[str, str]) -> MendgateError:
        detail = _detail(body)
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
        return ModelError(
            f"{self.origin} failed with HTTP {status}: {detail}. {when_to_retry(headers)}"
        )

    def check_error(self, error: object) -> None:
        """A proxy that has sent its status early can report a failure only in the body."""
        if error:
            raise ModelError(f"{self.origin} failed: {_detail(error)}. Try again later.")

    def check_ending(self, reason: str | None) -> None:
        """What such a reply holds may be half of a program, and more tokens would not help."""
        if reason in FILTERED:
            raise self.filtered()
        if reason in BROKEN_OFF:
            raise ModelError(f"{self.origin} broke off the reply ({reason}). Try again later.")

    def filtered(self) -> ModelError:
        return ModelError(f"A filter at {self.origin} stopped the reply: reword the request.")

    def lost(self, cause: BaseException | None) -> ModelError:
        """`cause` is the HTTP client's error."""
        if isinstance(cause, httpx2.ConnectError | httpx2.ConnectTimeout):
            return ModelError(
                f"Cannot reach {self.origin}: "
                f"check that it is running, and {self.variables}_BASE_URL."
            )
        if isinstance(cause, httpx2.TimeoutException):
            return ModelError(f"{self.origin} did not answer in time: raise the `timeout` setting.")
        return ModelError(f"The connection to {self.origin} broke off. Try again later.")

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


def message_in(body: object) -> str:
    """The words of an error, wherever its body nests them."""
    while isinstance(body, dict) and (inner := body.get("error") or body.get("message")):
        body = inner
    return well_formed(str(body or "no reason given"))


def when_to_retry(headers: Mapping[str, str]) -> str:
    wait = headers.get("retry-after", "")
    return f"Try again in {wait} s." if wait.isdecimal() else "Try again later."


def _detail(body: object) -> str:
    return " ".join(message_in(body).split())[:_LONGEST_DETAIL].rstrip(".")
