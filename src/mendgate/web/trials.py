"""A request tried from the page."""

from __future__ import annotations

import asyncio
import time
from datetime import UTC, datetime
from typing import Any

import msgspec

from mendgate.errors import InputError
from mendgate.parts import Parts
from mendgate.sandbox import parse_suite
from mendgate.store import Entry, Store, StoredRun, StoreError
from mendgate.store.stored import stored_answer
from mendgate.types import Effort, Message
from mendgate.web.live import Report
from mendgate.web.panels import view_of


class Trial(msgspec.Struct, frozen=True):
    prompt: str
    tests: str = ""
    effort: Effort | None = None

    def __post_init__(self) -> None:
        if not self.prompt.strip():
            raise InputError("The prompt is empty: say what code you want.")

    async def run(self, parts: Parts, store: Store, report: Report) -> object:
        started, suite = time.monotonic(), None
        if self.tests.strip():
            suite = await asyncio.to_thread(parse_suite, self.tests, "tests.py")
        pipeline = parts.pipeline(effort=self.effort, on_event=report)
        answer = await pipeline.generate([Message("user", self.prompt)], suite)
        entry = Entry("web", parts.settings.model, self.prompt, answer, time.monotonic() - started)
        return await asyncio.to_thread(_recorded, store, entry)


def _recorded(store: Store, entry: Entry) -> dict[str, object]:
    try:
        run_id, warning = store.record(entry), None
    except StoreError as error:
        run_id, warning = None, str(error)
    # Whoever asked gets the answer itself, not the copy from which keys were removed.
    fields: dict[str, Any] = vars(entry) | {"answer": stored_answer(entry.answer)}
    run = StoredRun(id=run_id or "", created=datetime.now(UTC), **fields)
    return {"view": view_of(run), "warning": warning}
