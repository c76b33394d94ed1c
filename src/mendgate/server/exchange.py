"""One request in a provider's dialect: gate, draft, check, record, reply."""

from __future__ import annotations

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack
from dataclasses import replace

import msgspec
from starlette.datastructures import Headers
from starlette.responses import Response
from starlette.types import Receive, Scope, Send

from mendgate.errors import InputError, MendgateError
from mendgate.gate import refusal_text, refused_turns
from mendgate.pipeline import forwarded
from mendgate.repair import CHECK_ONLY
from mendgate.server.checking import Inspection, Ruling
from mendgate.server.dialects import Dialect
from mendgate.server.dialects.dialect import Said
from mendgate.server.draft import Changes, Draft
from mendgate.server.failures import STOPPING, HttpError, as_http, expecting_shape
from mendgate.server.gateway import Gateway
from mendgate.server.holding import Hold
from mendgate.server.outlet import Outlet
from mendgate.server.recorder import Receipt
from mendgate.server.source import BAD_REQUEST, Delivery, Source, written
from mendgate.server.sse import Frame, Json, frame_of
from mendgate.server.telemetry import stage
from mendgate.types import Answer, Message, NotChecked, Usage, Verdict

_LONGEST_TASK = 8000


class Exchange(Response):
    def __init__(self, gateway: Gateway, dialect: Dialect, request: Json, source: Source) -> None:
        super().__init__()
        self._gateway, self._dialect, self._source = gateway, dialect, source
        self._mode = gateway.settings.mode
        self._started = time.monotonic()
        self._draft = Draft(dialect)
        with expecting_shape(400, BAD_REQUEST):
            turns = list(dialect.turns(request))
            self._structured = dialect.is_structured(request)
        if all(turn.position is None for turn in turns) and not request.get("prompt"):
            raise InputError(f"The request is empty: `{dialect.history}` has no turn.")
        self._messages = [_without_lead_in(turn.message) for turn in turns]
        refused = {turns[index].position for index in refused_turns(self._messages)}
        self._request = request | {"model": source.model_name}
        if refused and isinstance(history := request[dialect.history], list):
            kept = [each for position, each in enumerate(history) if position not in refused]
            self._request[dialect.history] = kept
        self._pipeline = gateway.parts.pipeline(
            generator=source.model,
            effort="fast" if self._mode == "observe" else None,
            budget=CHECK_ONLY if self._mode in ("observe", "annotate") else None,
        )

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        self._scope, self._receive, self._send = scope, receive, send
        self._outlet = Outlet(send, self._dialect.keep_alive, self._gateway.settings.keep_alive)
        try:
            async with AsyncExitStack() as stack:
                if self._request.get("stream"):
                    self._outlet.start_pinging()
                await (self._observe(stack) if self._mode == "observe" else self._protect(stack))
        except MendgateError as error:
            if not self._outlet.is_open:
                raise
            self._gateway.metrics.broken_streams.inc()
            await self._end_stream_with(as_http(error))
        except asyncio.CancelledError:
            # Either the client has gone, and hears nothing, or the gateway is stopping.
            await self._end_stream_with(STOPPING)
            raise
        finally:
            self._outlet.stop_pinging()

    async def _end_stream_with(self, failure: HttpError) -> None:
        if self._outlet.is_open:
            error = failure.event or self._dialect.error(failure.status, failure.with_wait)
            events = self._dialect.error_events(
                error, self._draft.first_sent, self._draft.last_sent
            )
            await self._outlet.close(b"".join(frame_of(event).raw for event in events))

    async def _protect(self, stack: AsyncExitStack) -> None:
        verdict = await self._screen()
        if not self._pipeline.admits(verdict):
            answer = _refusal(verdict)
            await self._refuse(answer, await self._record(answer, verdict))
            return
        draft, delivery = self._draft, await self._open(stack)
        if isinstance(body := delivery.content, bytes):
            payload = draft.read_body(body)
            ruling, receipt = await self._settle(verdict)
            if receipt.status == "refused":
                # The body's other fields, such as the model's reasoning, may repeat the draft.
                await self._refuse(ruling.answer, receipt)
                return
            if ruling.changes or self._extra.calls:
                draft.amend([payload], ruling.changes, self._extra)
                body = msgspec.json.encode(payload)
            await self._reply(body, {**delivery.headers, **receipt.headers})
        else:
            await self._outlet.open({**delivery.headers, **self._gateway.recorder.warning})
            hold = await self._stream(body)
            ruling, receipt = await self._settle(verdict)
            # A clean stream stays byte for byte the upstream's.
            is_quiet = receipt.status == "clean" and not (ruling.changes or receipt.failure)
            rest = hold.rest(ruling.changes, self._extra)
            await self._outlet.close(rest if is_quiet else receipt.comment + rest)

    async def _observe(self, stack: AsyncExitStack) -> None:
        """The client has the whole reply before any check starts."""
        delivery = await self._open(stack)
        headers = {**delivery.headers, **self._gateway.recorder.warning}
        if isinstance(body := delivery.content, bytes):
            self._draft.read_body(body)
            await self._reply(body, headers)
        else:
            await self._outlet.open(headers)
            hold = await self._stream(body)
            await self._outlet.close(hold.rest(Changes(), Usage()))
        try:
            verdict = await self._screen()
        except InputError as error:
            verdict = Verdict("undecided", 0.5, str(error))
        await self._settle(verdict)

    @property
    def _extra(self) -> Usage:
        """The calls that the gateway made besides the client's own."""
        return self._pipeline.meter.usage

    @property
    def _usage(self) -> Usage:
        return self._draft.usage + self._extra

    async def _screen(self, code: str | None = None) -> Verdict:
        with stage("gate") as span:
            verdict = await self._pipeline.gate.screen(self._messages, code)
            span.set_attribute("mendgate.verdict", verdict.verdict)
        return verdict

    async def _open(self, stack: AsyncExitStack) -> Delivery:
        with stage("draft") as span:
            span.set_attribute("gen_ai.request.model", self._source.model_name)
            return await self._source.open(self._dialect, self._request, stack)

    async def _stream(self, frames: AsyncIterator[Frame]) -> Hold:
        hold = Hold(self._draft, self._mode)
        async for frame in frames:
            await self._outlet.write(hold.take(frame))
            if self._draft.ended:
                break
        if not (self._mode == "observe" and self._draft.ended):
            self._draft.require_end()
        return hold

    async def _settle(self, verdict: Verdict) -> tuple[Ruling, Receipt]:
        with stage("check") as span:
            inspection = await asyncio.to_thread(Inspection, self._draft, self._structured)
            gate = self._pipeline.gate
            if verdict.verdict != "refuse" and await gate.is_troubled_by(inspection.code):
                verdict = await self._screen(inspection.code)
            only_watched = self._mode == "observe" and verdict.verdict == "undecided"
            if only_watched or self._pipeline.admits(verdict):
                ruling = await inspection.rule(self._pipeline, self._task(), self._mode)
            else:
                ruling = Ruling(_refusal(verdict), inspection.withheld(refusal_text(verdict)))
            span.set_attribute("mendgate.status", ruling.answer.status)
        return ruling, await self._record(ruling.answer, verdict)

    async def _refuse(self, answer: Answer, receipt: Receipt) -> None:
        said = Said(answer.reply, stop="filtered" if self._structured else "end", usage=self._usage)
        content = written(self._dialect, self._request, said).content
        if isinstance(content, bytes):
            await self._reply(content, receipt.headers)
        else:
            late = receipt.comment if self._outlet.is_open else b""
            await self._outlet.open(receipt.headers)
            await self._outlet.close(late + b"".join([frame.raw async for frame in content]))

    async def _record(self, answer: Answer, verdict: Verdict) -> Receipt:
        if verdict.verdict == "undecided":
            gaps = (*answer.not_checked, NotChecked("request", verdict.reason))
            status = "not_checked" if answer.status == "clean" else answer.status
            answer = replace(answer, status=status, not_checked=gaps)
        return await self._gateway.recorder.record(
            source=self._dialect.name,
            model=self._source.model.name,
            prompt=self._prompt(),
            answer=replace(answer, verdict=verdict, usage=self._usage),
            started=self._started,
            headers=Headers(scope=self._scope),
        )

    async def _reply(self, body: bytes, headers: dict[str, str]) -> None:
        response = Response(body, headers=headers | {"content-type": "application/json"})
        await response(self._scope, self._receive, self._send)

    def _prompt(self) -> str:
        return next((m.content for m in reversed(self._messages) if m.role == "user"), "")

    def _task(self) -> tuple[Message, ...]:
        """What a repair is told. A tool's own instructions would ask for edits, not for code."""
        return forwarded([Message("user", self._prompt()[-_LONGEST_TASK:] or "Write the code.")])


def _without_lead_in(message: Message) -> Message:
    """A streamed draft is refused after its first prose has gone, and comes back with it."""
    if message.role != "assistant":
        return message
    ending = Message("assistant", message.content.rstrip().rpartition("\n")[2])
    return ending if refused_turns([ending]) else message


def _refusal(verdict: Verdict) -> Answer:
    refused = verdict.verdict == "refuse"
    return Answer(status="refused" if refused else "not_checked", reply=refusal_text(verdict))
