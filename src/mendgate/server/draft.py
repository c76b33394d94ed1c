"""A model's reply, gathered from its body or its events, and changed in place."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from uuid import uuid4

from mendgate.server.dialects.dialect import Call, Dialect, Key, Kind, Said, Signs, Slot, Stop
from mendgate.server.failures import HttpError, expecting_shape
from mendgate.server.sse import Frame, Json, decode_object
from mendgate.types import Usage

NOT_A_REPLY = "The upstream answered with something that is not a model's reply"


@dataclass
class Part:
    """One text or tool call."""

    key: Key
    kind: Kind
    name: str = ""
    call_id: str = ""
    pieces: list[str] = field(default_factory=list)
    sent: str = ""
    """The start of its text that the client already has."""
    last_sent: Json | None = None

    @property
    def text(self) -> str:
        return "".join(self.pieces)


@dataclass(frozen=True, slots=True, kw_only=True)
class Changes:
    texts: Mapping[Key, str] = field(default_factory=dict)
    new_texts: Mapping[int, str] = field(default_factory=dict)
    """For the choices that have calls and no text."""
    drops_calls: bool = False
    filtered: bool = False
    """The stop reason must say that the text is not the JSON that was asked for."""

    def __bool__(self) -> bool:
        return bool(self.texts or self.new_texts or self.drops_calls)


class Draft:
    def __init__(self, dialect: Dialect) -> None:
        self.dialect = dialect
        self.parts: dict[Key, Part] = {}
        self.stops: dict[int, Stop] = {}
        self.ended = False
        self.first_sent: Json = {}
        self.last_sent: Json = {}
        self._calls = 0
        self._counts: dict[str, int] = {}

    @property
    def usage(self) -> Usage:
        prompt = sum(self._counts.get(name, 0) for name in self.dialect.prompt_counts)
        return Usage(self._calls, prompt, self._counts.get(self.dialect.completion_count, 0))

    def read_body(self, body: bytes) -> Json:
        with expecting_shape(502, NOT_A_REPLY):
            payload = decode_object(body)
        if error := self._read(payload)[1].error:
            raise HttpError(502, error)
        if not self.dialect.is_reply(payload):
            raise HttpError(502, f"{NOT_A_REPLY}: check its base URL.")
        return payload

    def read_event(self, frame: Frame) -> tuple[list[Slot], Signs]:
        slots, signs = self._read(frame.payload) if frame.payload else ([], Signs(ends=frame.done))
        if signs.error:
            raise HttpError(502, signs.error, event=signs.error_event)
        self.ended |= signs.ends
        return slots, signs

    def require_end(self) -> None:
        """An end marker proves nothing, since a proxy may add one to a stream that has broken."""
        if not ({0} | {key.choice for key in self.parts}) <= self.stops.keys():
            how = "ended with no finish reason" if self.ended else "broke off"
            raise HttpError(502, f"The upstream's stream {how}, so the reply is not complete.")

    def is_cut_off(self, choice: int) -> bool:
        """Whether something other than the model ended it."""
        return self.stops.get(choice) in ("length", "filtered") or (
            self.ended and choice not in self.stops
        )

    def said(self) -> Said:
        parts = [part for part in self.parts.values() if part.key.choice == 0]
        stop = self.stops.get(0, "end")
        calls = tuple(
            Call(part.call_id or f"call_{uuid4().hex}", part.name, part.text or "{}")
            for part in parts
            if part.kind == "call" and stop != "filtered"
        )
        stop = "calls" if calls and stop == "end" else stop
        return Said("".join(p.text for p in parts if p.kind == "text"), calls, stop, self.usage)

    def amend(self, held: list[Json], changes: Changes, extra: Usage) -> None:
        """Rewrite the body, or the events that the client has yet to get."""
        self._replace_texts(held, changes.texts)
        for choice, text in changes.new_texts.items():
            self.dialect.add_text(held, choice, text)
        if changes.drops_calls:
            self.dialect.drop_calls(held)
        if changes.filtered:
            self.dialect.mark_filtered(held)
        if changes:
            self.dialect.tidy(held)
        usages = (self.dialect.signs(payload).usage for payload in reversed(held))
        if extra.calls and (usage := next(filter(None, usages), None)):
            added = {
                self.dialect.prompt_counts[0]: extra.prompt_tokens,
                self.dialect.completion_count: extra.completion_tokens,
            }
            if "total_tokens" in usage:
                added["total_tokens"] = extra.prompt_tokens + extra.completion_tokens
            usage.update({name: self._counts.get(name, 0) + more for name, more in added.items()})

    def _read(self, payload: Json) -> tuple[list[Slot], Signs]:
        self._calls = 1
        with expecting_shape(502, NOT_A_REPLY):
            signs, slots = self.dialect.signs(payload), list(self.dialect.slots(payload))
            for slot in slots:
                self._gather(slot)
            if signs.usage:
                self._counts |= {k: n for k, n in signs.usage.items() if isinstance(n, int)}
            self.stops |= {
                n: s for n, s in signs.stops.items() if self.stops.get(n, "end") == "end"
            }
        return slots, signs

    def _gather(self, slot: Slot) -> None:
        if slot.key not in self.parts:
            self.parts[slot.key] = Part(slot.key, slot.kind)
        part = self.parts[slot.key]
        part.name, part.call_id = part.name or slot.name, part.call_id or slot.call_id
        if text := slot.read():
            if slot.whole:
                part.pieces.clear()
            part.pieces.append(text)

    def _replace_texts(self, held: list[Json], texts: Mapping[Key, str]) -> None:
        unsent = {key: _after(self.parts[key].sent, text) for key, text in texts.items()}
        for slot in [slot for payload in held for slot in self.dialect.slots(payload)]:
            if slot.key in texts and slot.read():
                slot.write(texts[slot.key] if slot.whole else unsent.pop(slot.key, ""))
        for key, text in unsent.items():
            if text and (earlier := self.parts[key].last_sent):
                held.insert(0, self.dialect.more_text(earlier, key, text))


def _after(sent: str, text: str) -> str:
    if text.startswith(sent):
        return text[len(sent) :]
    # What has been sent cannot be taken back, so start again from the line that differs.
    while not text.startswith(sent):
        sent = sent[: sent.rfind("\n", 0, -1) + 1]
    return "\n" + text[len(sent) :]
