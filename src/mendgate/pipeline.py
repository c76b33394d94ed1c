"""One request, from end to end: draft, gate, evidence, critics, repair, answer."""

from __future__ import annotations

import asyncio
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from mendgate.analysis import language_named
from mendgate.config import Settings
from mendgate.evidence import Subject
from mendgate.extraction import Snippet, examples_for, rewrite, snippets_in
from mendgate.gate import Gate, refusal_text, refused_turns
from mendgate.models.metered import Meter
from mendgate.prompts import render
from mendgate.repair import Mender, Mending
from mendgate.types import (
    Answer,
    Event,
    Message,
    Model,
    NotChecked,
    Reply,
    Sampling,
    Status,
    Suite,
    Verdict,
)

PROGRAM = "answer"
NO_CODE = NotChecked(PROGRAM, "The reply holds no code.")
CUT_OFF = NotChecked(PROGRAM, "The reply was cut off at the token limit: raise `max_tokens`.")


@dataclass(frozen=True, kw_only=True)
class Pipeline:
    """Serves one request, whose calls `meter` counts. `Parts.pipeline` makes one."""

    settings: Settings
    generator: Model
    gate: Gate
    mender: Mender
    meter: Meter
    report: Callable[[Event], None]

    async def generate(self, messages: Sequence[Message], suite: Suite | None = None) -> Answer:
        conversation = forwarded(messages)
        self.report(Event("gate", "screening the request"))
        draft, verdict = await self.gate.screen_while(
            messages, lambda: self._draft(conversation), lambda draft: code_in(draft.text)
        )
        self.report(Event("gate", verdict.verdict))
        if draft is None or not self.admits(verdict):
            status: Status = "refused" if verdict.verdict == "refuse" else "not_checked"
            answer = Answer(status=status, reply=refusal_text(verdict))
        else:
            answer = await self.deliver(conversation, draft, suite)
        if verdict.verdict == "undecided":
            answer = _with_gap(answer, NotChecked("request", verdict.reason))
        return replace(answer, verdict=verdict, usage=self.meter.usage)

    def admits(self, verdict: Verdict) -> bool:
        delivers_undecided = self.settings.on_undecided == "deliver"
        return verdict.allowed or (verdict.verdict == "undecided" and delivers_undecided)

    async def deliver(
        self,
        conversation: tuple[Message, ...],
        draft: Reply,
        suite: Suite | None = None,
        *,
        fragment: bool = False,
    ) -> Answer:
        """Check and mend all the code in a reply that the gate has admitted."""
        snippets = snippets_in(draft.text, language_named)
        if snippets:
            if self.settings.examples and not (suite or fragment):
                suite = examples_for(conversation, snippets[0])
            program = Subject(language=snippets[0].language, suite=suite, fragment=fragment)
            mendings = await asyncio.gather(
                self.mender.mend(conversation, snippets[0].code, program),
                *(
                    self._mend_aside(conversation, aside, n)
                    for n, aside in enumerate(snippets[1:], 1)
                ),
            )
            best = {
                each: mending.best.code for each, mending in zip(snippets, mendings, strict=True)
            }
            answer = self._answer(rewrite(draft.text, best), mendings)
        else:
            answer = Answer(status="not_checked", reply=draft.text, not_checked=(NO_CODE,))
        # A revision by the model is whole, or it would not have won.
        rewritten = any(a.version.origin == "model" and not a.objection for a in answer.attempts)
        return _with_gap(answer, CUT_OFF) if draft.truncated and not rewritten else answer

    async def mend(self, conversation: tuple[Message, ...], code: str, subject: Subject) -> Answer:
        """Check and mend code that comes without prose."""
        mending = await self.mender.mend(conversation, code, subject)
        return self._answer(mending.best.code, [mending])

    async def mend_existing(self, code: str, subject: Subject) -> Answer:
        """Check and mend code that nobody asked for here."""
        asked = Message("user", f"Show me the code of {subject.path}.")
        return await self.mend(forwarded([asked]), code, subject)

    async def _draft(self, conversation: tuple[Message, ...]) -> Reply:
        written = 0

        def count(text: str) -> None:
            nonlocal written
            written += len(text)
            self.report(Event("draft", f"{written} characters"))

        self.report(Event("draft", "waiting for the model"))
        sampling = Sampling(max_tokens=self.settings.max_tokens)
        return (await self.generator.complete(conversation, sampling, count)).reply

    async def _mend_aside(
        self, conversation: tuple[Message, ...], aside: Snippet, number: int
    ) -> Mending:
        # An aside gets a model's time only when the evidence asks for it.
        mender = replace(self.mender, budget=self.mender.budget.for_aside())
        subject = Subject(language=aside.language, path=_path(number), fragment=True)
        return await mender.mend(conversation, aside.code, subject)

    def _answer(self, reply: str, mendings: Sequence[Mending]) -> Answer:
        program = mendings[0]
        findings = tuple(finding for each in mendings for finding in each.best.findings)
        gaps = tuple(gap for each in mendings for gap in (*each.best.not_checked, *each.setbacks))
        status: Status = "not_checked" if gaps else "clean"
        return Answer(
            status="findings" if findings or program.best.failures else status,
            reply=reply,
            code=program.best.code,
            language=program.best.language,
            findings=findings,
            notes=tuple(note for each in mendings for note in each.best.notes),
            not_checked=gaps,
            tests=program.best.run,
            model_tests=program.best.model_tests,
            attempts=tuple(program.attempts),
            mended=tuple(finding for each in mendings for finding in each.mended),
            critiques=tuple(program.critiques),
            rounds=max(each.rounds for each in mendings),
            usage=self.meter.usage,
        )


def forwarded(messages: Sequence[Message]) -> tuple[Message, ...]:
    """What the generator sees: no refused turn, and our system prompt if there is no other."""
    dropped = refused_turns(messages)
    kept = tuple(message for index, message in enumerate(messages) if index not in dropped)
    if any(message.role == "system" for message in kept):
        return kept
    return (Message("system", render("repair", "system")), *kept)


def code_by_path(reply: str) -> dict[str, str]:
    """A reply's code, under the names that findings give it."""
    snippets = snippets_in(reply, language_named)
    return {_path(number): snippet.code for number, snippet in enumerate(snippets)}


def code_in(reply: str) -> str:
    return "\n".join(code_by_path(reply).values())


def _path(number: int) -> str:
    return f"aside {number}" if number else PROGRAM


def _with_gap(answer: Answer, gap: NotChecked) -> Answer:
    status = "not_checked" if answer.status == "clean" else answer.status
    return replace(answer, status=status, not_checked=(*answer.not_checked, gap))
