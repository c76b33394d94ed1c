"""Any endpoint that speaks OpenAI's chat completions: OpenAI, vLLM, Ollama, llama.cpp, LiteLLM."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from typing import Any

import openai
from openai.types.chat.chat_completion import Choice

from mendgate.config import Settings
from mendgate.errors import InputError
from mendgate.models.failures import OUT_OF_TOKENS, Endpoint, check_variables, continued
from mendgate.types import Completion, Message, Reply, Sampling, Usage


class OpenAIModel:
    def __init__(self, model: str, settings: Settings) -> None:
        key = os.environ.get("OPENAI_API_KEY")
        base_url = os.environ.get("OPENAI_BASE_URL")
        if not (key or base_url):
            raise InputError(f"openai:{model} needs OPENAI_API_KEY, or OPENAI_BASE_URL.")
        check_variables("OPENAI")
        self.name = f"openai:{model}"
        self._client = openai.AsyncOpenAI(
            # A local server wants no key, but the SDK insists on one.
            api_key=key or "unused",
            timeout=settings.timeout,
            max_retries=settings.retries,
        )
        self._prefill = settings.prefill
        url = self._client.base_url
        self._endpoint = Endpoint(model, url.netloc.decode(), "OPENAI")
        # OpenAI's reasoning models reject the old name, and some other servers know no other.
        self._limit_name = "max_completion_tokens" if url.host == "api.openai.com" else "max_tokens"

    async def complete(
        self,
        messages: Sequence[Message],
        sampling: Sampling,
        on_text: Callable[[str], None] | None = None,
    ) -> Completion:
        replies: tuple[Reply, ...] = ()
        usage = Usage()
        # Some servers ignore `n`.
        while len(replies) < sampling.n:
            more = await self._request(messages, sampling, already=len(replies))
            replies += more.replies
            usage += more.usage
        if on_text:
            on_text(replies[0].text)
        return Completion(replies, usage)

    async def _request(
        self, messages: Sequence[Message], sampling: Sampling, already: int
    ) -> Completion:
        wanted = sampling.n - already
        body: dict[str, Any] = {
            "model": self._endpoint.model,
            "messages": [
                {"role": "user" if turn.role == "tool" else turn.role, "content": turn.content}
                for turn in messages
            ],
            self._limit_name: sampling.max_tokens,
            "temperature": sampling.temperature,
            "seed": None if sampling.seed is None else sampling.seed + already,
            "stop": list(sampling.stop) or None,
            "n": wanted if wanted > 1 else None,
        }
        opening = sampling.prefix if self._prefill else ""
        if opening:
            body["messages"].append({"role": "assistant", "content": opening})
            body["extra_body"] = {"continue_final_message": True, "add_generation_prompt": False}
        try:
            response = await self._client.chat.completions.create(
                **{name: value for name, value in body.items() if value is not None}
            )
            self._endpoint.check_error(getattr(response, "error", None))
            replies = tuple(self._reply(choice, opening) for choice in response.choices)
        except openai.APIStatusError as error:
            raise self._endpoint.rejected(
                error.status_code, error.body, error.response.headers
            ) from None
        except openai.APIConnectionError as error:
            raise self._endpoint.lost(error.__cause__) from None
        except (AttributeError, RecursionError, TypeError, ValueError):
            raise self._endpoint.garbled() from None
        if not replies:
            raise self._endpoint.garbled()
        if not (used := response.usage):
            return Completion(replies)
        return Completion(replies, Usage(1, used.prompt_tokens or 0, used.completion_tokens or 0))

    def _reply(self, choice: Choice, opening: str) -> Reply:
        self._endpoint.check_error(getattr(choice, "error", None))
        self._endpoint.check_ending(choice.finish_reason)
        text = choice.message.content or choice.message.refusal or ""
        return Reply(continued(opening, text), truncated=choice.finish_reason in OUT_OF_TOKENS)

    async def aclose(self) -> None:
        await self._client.close()
