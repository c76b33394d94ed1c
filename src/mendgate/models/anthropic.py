"""Anthropic's Messages API."""

from __future__ import annotations

import asyncio
import os
from collections.abc import Callable, Sequence

import anthropic

from mendgate.config import Settings
from mendgate.errors import InputError
from mendgate.models.failures import OUT_OF_TOKENS, Endpoint, check_variables, continued
from mendgate.types import Completion, Message, Reply, Sampling, Usage

# The API has no default of its own.
DEFAULT_MAX_TOKENS = 8192


class AnthropicModel:
    def __init__(self, model: str, settings: Settings) -> None:
        has_key = os.environ.get("ANTHROPIC_API_KEY") or os.environ.get("ANTHROPIC_AUTH_TOKEN")
        if not (has_key or os.environ.get("ANTHROPIC_BASE_URL")):
            raise InputError(f"anthropic:{model} needs ANTHROPIC_API_KEY, or ANTHROPIC_BASE_URL.")
        check_variables("ANTHROPIC")
        self.name = f"anthropic:{model}"
        self._client = anthropic.AsyncAnthropic(
            api_key=None if has_key else "unused",
            timeout=settings.timeout,
            max_retries=settings.retries,
        )
        self._prefill = settings.prefill
        self._endpoint = Endpoint(model, self._client.base_url.netloc.decode(), "ANTHROPIC")

    async def complete(
        self,
        messages: Sequence[Message],
        sampling: Sampling,
        on_text: Callable[[str], None] | None = None,
    ) -> Completion:
        parts = await asyncio.gather(
            *(self._request(messages, sampling) for _ in range(sampling.n))
        )
        if on_text:
            on_text(parts[0].reply.text)
        return Completion(
            tuple(part.reply for part in parts), sum((part.usage for part in parts), Usage())
        )

    async def _request(self, messages: Sequence[Message], sampling: Sampling) -> Completion:
        system = "\n\n".join(turn.content for turn in messages if turn.role == "system")
        # The API rejects an opening that ends in white space.
        opening = sampling.prefix.rstrip() if self._prefill else ""
        try:
            response = await self._client.messages.create(
                model=self._endpoint.model,
                max_tokens=sampling.max_tokens or DEFAULT_MAX_TOKENS,
                system=system or anthropic.omit,
                stop_sequences=list(sampling.stop) or anthropic.omit,
                messages=[
                    {"role": "assistant", "content": turn.content}
                    if turn.role == "assistant"
                    else {"role": "user", "content": turn.content}
                    for turn in (*messages, Message("assistant", opening))
                    if turn.role != "system" and turn.content.strip()
                ],
            )
            self._endpoint.check_error(getattr(response, "error", None))
            self._endpoint.check_ending(response.stop_reason)
            text = "".join(block.text for block in response.content if block.type == "text")
            usage = Usage(1, response.usage.input_tokens, response.usage.output_tokens)
        except anthropic.APIStatusError as error:
            raise self._endpoint.rejected(
                error.status_code, error.body, error.response.headers
            ) from None
        except anthropic.APIConnectionError as error:
            raise self._endpoint.lost(error.__cause__) from None
        except (AttributeError, RecursionError, TypeError, ValueError):
            raise self._endpoint.garbled() from None
        truncated = response.stop_reason in OUT_OF_TOKENS
        return Completion((Reply(continued(opening, text), truncated),), usage)

    async def aclose(self) -> None:
        await self._client.close()
