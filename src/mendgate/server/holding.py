"""Which events of a stream may go to the client at once, and which wait for the check."""

from __future__ import annotations

import re
from collections import defaultdict, deque

from mendgate.server.dialects.dialect import Key, Slot
from mendgate.server.draft import Changes, Draft
from mendgate.server.settings import Mode
from mendgate.server.sse import Frame, frame_of
from mendgate.types import Usage

# Code may come without a fence, so a line flows only if it starts as a sentence or a list item.
_OPENING = re.compile(
    r"\s*(?:(?:[-*>]|#+|\d+[.)]) |\*\*|[A-Z][a-z'\u2019]*(?:[,.!?:]?\s|[,!?])|[^\x00-\x7f])"
)
_MAY_START_CODE = re.compile(r"[`~=;{(\[<$|]")
_CODE = re.compile(r"```|~~~|[\w\]] ?= |[;{]\s*$|\w\(.*\)\s*$|<\w+>")
_INLINE_CODE = re.compile(r"(?<!`)`[^`]+`(?!`)")
# A line is read again each time that it grows, so a longer one waits for the check.
_LONGEST_LINE = 2000


class Prose:
    """Follows a text as it grows, until the first line that may be code."""

    def __init__(self) -> None:
        self._line = ""
        self._over = False

    def extend(self, piece: str) -> bool:
        """Whether all of the text so far is surely prose."""
        if self._over:
            return False
        *lines, self._line = (self._line + piece).split("\n")
        self._over = len(self._line) > _LONGEST_LINE or not all(map(_is_prose, lines))
        if self._over or not self._line:
            return not self._over
        rest = re.sub(r"(?<= )\(", "", _INLINE_CODE.sub("", self._line))
        return bool(_OPENING.match(self._line)) and not _MAY_START_CODE.search(rest)


def _is_prose(line: str) -> bool:
    if not line.strip():
        return True
    if len(line) > _LONGEST_LINE:
        return False
    return bool(_OPENING.match(line + "\n")) and not _CODE.search(_INLINE_CODE.sub("", line))


class Hold:
    """Events leave in the order in which they came, so all that follows a held one waits."""

    def __init__(self, draft: Draft, mode: Mode) -> None:
        self._draft, self._mode = draft, mode
        self._held: deque[tuple[Frame, list[Slot]]] = deque()
        self._prose: defaultdict[Key, Prose] = defaultdict(Prose)
        self._doubtful: set[Key] = set()
        self._shut = False

    def take(self, frame: Frame) -> bytes:
        """Read one event, and return whatever may now be sent."""
        slots, signs = self._draft.read_event(frame)
        self._held.append((frame, slots))
        if self._mode != "observe":
            # Closing a block of reasoning shuts nothing: a note could not go there.
            self._shut |= signs.closes and bool(self._draft.parts or signs.stops)
            for slot in slots:
                self._watch(slot)
        if self._shut or self._doubtful or signs.ends:
            return b""
        return b"".join([self._release(*self._held.popleft()) for _ in range(len(self._held))])

    def rest(self, changes: Changes, extra: Usage) -> bytes:
        """All that is still held: byte for byte, unless something in it has to change."""
        frames = [frame for frame, _ in self._held]
        if changes or extra.calls:
            payloads = [frame.payload for frame in frames if frame.payload]
            self._draft.amend(payloads, changes, extra)
            frames = [*map(frame_of, payloads), *(frame for frame in frames if frame.done)]
        return b"".join(frame.raw for frame in frames)

    def _watch(self, slot: Slot) -> None:
        if slot.kind != "text":
            self._shut |= self._draft.parts[slot.key].kind == "call"
        elif slot.whole:
            self._shut |= bool(slot.read())
        elif self._mode == "annotate" or self._prose[slot.key].extend(slot.read()):
            self._doubtful.discard(slot.key)
        else:
            self._doubtful.add(slot.key)

    def _release(self, frame: Frame, slots: list[Slot]) -> bytes:
        if frame.payload:
            self._draft.first_sent = self._draft.first_sent or frame.payload
            self._draft.last_sent = frame.payload
        for slot in slots:
            if not slot.whole:
                part = self._draft.parts[slot.key]
                part.sent += slot.read()
                part.last_sent = frame.payload
        return frame.raw
