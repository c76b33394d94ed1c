"""Checking and mending all the code in a draft, and ruling on what the client gets."""

from __future__ import annotations

import asyncio
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace

from mendgate.analysis import language_named
from mendgate.evidence import Subject
from mendgate.extraction import snippets_in
from mendgate.pipeline import PROGRAM, Pipeline
from mendgate.repair import CHECK_ONLY
from mendgate.server.checking.calls import is_json, rewrite_call
from mendgate.server.checking.nested import code_quoted_in, code_within, unwrapped
from mendgate.server.checking.notes import note_after, withholding_notice
from mendgate.server.checking.passages import Passage, Visit
from mendgate.server.checking.scaffold import scaffold_for
from mendgate.server.checking.texts import after_edits, rewrite_text
from mendgate.server.dialects.dialect import Key
from mendgate.server.draft import Changes, Draft, Part
from mendgate.server.settings import Mode
from mendgate.types import Answer, Finding, Message, NotChecked, Reply, Status, Version

Piece = Passage | str
"""A passage, or a stretch of ordinary text with code blocks in it."""

_WORST_FIRST: tuple[Status, ...] = ("findings", "not_checked")
_MISFIT = "it would not fit the edit or the call that holds it"
_AT_ONCE = 4
_CUT_OFF = NotChecked(PROGRAM, "The reply was cut off, so its code may not be complete.")


@dataclass(frozen=True, slots=True)
class Ruling:
    answer: Answer
    changes: Changes


class Inspection:
    """The draft is walked twice: once to find its code, and once to put mended code back."""

    def __init__(self, draft: Draft, structured: bool) -> None:
        self._draft = draft
        self._parts = [part for part in draft.parts.values() if part.kind != "provider_call"]
        # A client may ask for JSON in its prompt alone.
        self._structured = structured or any(
            part.kind == "text" and is_json(part.text) for part in self._parts
        )
        self._pieces = {part.key: self._find(part) for part in self._parts}
        self._choices = {part.key.choice for part in self._parts}
        for choice in self._choices:
            self._look_in_reasoning(choice)
        self._unfinished = {
            part.key: piece
            for choice in filter(draft.is_cut_off, self._choices)
            for part in self._of(choice)[-1:]
            if (piece := self._piece_ending(part))
        }
        self.code = "\n".join(code for pieces in self._pieces.values() for code in pieces.values())

    async def rule(
        self, pipeline: Pipeline, conversation: tuple[Message, ...], mode: Mode
    ) -> Ruling:
        answers = await self._check(pipeline, conversation)
        mended = {piece: answer.reply for piece, answer in answers.items()}
        texts = {
            part.key: self._walk(part, lambda p: mended.get(p, p.code), lambda t: mended.get(t, t))
            if self._pieces[part.key]
            else part.text
            for part in self._parts
        }
        answer = _merged(self._answers_for(self._choices, answers), "\n\n".join(texts.values()))
        if mode == "block" and answer.status != "clean":
            return Ruling(answer, self.withheld(withholding_notice(answer)))
        new_texts = {} if self._structured else self._add_notes(texts, answers)
        changed = {key: text for key, text in texts.items() if text != self._draft.parts[key].text}
        return Ruling(answer, Changes(texts=changed, new_texts=new_texts))

    def withheld(self, notice: str) -> Changes:
        """Nothing but the notice, after any prose that has already gone."""
        texts = {part.key: part.sent for part in self._parts if part.kind == "text"}
        new_texts = {}
        for choice in self._choices:
            # Only the first text can have begun, so the later ones can go altogether.
            if first := next(iter(self._texts(choice)), None):
                texts[first.key] += "\n\n" * bool(first.sent) + notice
            else:
                new_texts[choice] = notice
        return Changes(
            texts=texts, new_texts=new_texts, drops_calls=True, filtered=self._structured
        )

    def _find(self, part: Part) -> dict[Piece, str]:
        found: dict[Piece, str] = {}

        def note_passage(passage: Passage) -> str:
            found.update((each, each.code) for each in unwrapped(passage))
            return passage.code

        def note_text(text: str) -> str:
            if snippets := snippets_in(text, language_named):
                found[text] = "\n".join(snippet.code for snippet in snippets)
            blocks = (Passage(path=PROGRAM, language=s.language, code=s.code) for s in snippets)
            for nested in (*map(code_within, blocks), code_quoted_in(text)):
                found.update((each, each.code) for each in nested)
            return text

        self._walk(part, note_passage, note_text)
        return found

    def _look_in_reasoning(self, choice: int) -> None:
        """Reasoning is full of discarded drafts, so its code counts only if there is no other."""
        parts = self._of(choice)
        if any(part.kind == "call" or self._pieces[part.key] for part in parts):
            return
        for part in parts:
            # From the first fence on, no tag marks the text as reasoning.
            _, fence, rest = part.text.partition("```")
            for found in snippets_in(fence + rest, language_named):
                passage = Passage(
                    path="reasoning", language=found.language, code=found.code, mendable=False
                )
                self._pieces[part.key].update((each, each.code) for each in unwrapped(passage))

    def _piece_ending(self, part: Part) -> Piece | None:
        """The code in which a part ends, unless it ends in prose."""
        pieces = self._pieces[part.key]
        own = [piece for piece in pieces if isinstance(piece, str) or piece.mendable]
        last = next(reversed(own or pieces), None)
        tail = after_edits(part.text).rstrip() if part.kind == "text" else ""
        blocks = (block for each in snippets_in(tail, language_named) for block in each.blocks)
        is_open = tail.count("```") % 2 or max((b.end for b in blocks), default=0) >= len(tail)
        return last if is_open else None

    def _walk(self, part: Part, visit: Visit, visit_plain: Callable[[str], str]) -> str:
        if part.kind == "call" or (self._structured and part.text.lstrip().startswith(("{", "["))):
            return rewrite_call(part.name or "answer", part.text, visit)
        return rewrite_text(part.text, visit, visit_plain)

    async def _check(
        self, pipeline: Pipeline, conversation: tuple[Message, ...]
    ) -> dict[Piece, Answer]:
        turns, unfinished = asyncio.Semaphore(_AT_ONCE), self._unfinished.values()

        async def check(piece: Piece) -> Answer:
            async with turns:
                # Clients ask for the rest of such code and join the two, so it must stay as it is.
                checker = _checking_only(pipeline) if piece in unfinished else pipeline
                if isinstance(piece, Passage):
                    return await _mend(piece, checker, conversation)
                return await checker.deliver(conversation, Reply(piece), fragment=True)

        pieces = list({piece: None for found in self._pieces.values() for piece in found})
        return dict(zip(pieces, await asyncio.gather(*map(check, pieces)), strict=True))

    def _answers_for(self, choices: Collection[int], answers: dict[Piece, Answer]) -> list[Answer]:
        keys = [key for key, pieces in self._pieces.items() if pieces and key.choice in choices]
        found = [answers[p] for p in dict.fromkeys(p for key in keys for p in self._pieces[key])]
        if any(self._draft.is_cut_off(key.choice) for key in keys):
            found.append(Answer(status="not_checked", reply="", not_checked=(_CUT_OFF,)))
        return found

    def _add_notes(self, texts: dict[Key, str], answers: dict[Piece, Answer]) -> dict[int, str]:
        """Extend `texts`, and return the notes that have no text to follow."""
        alone = {}
        for choice in self._choices:
            answer = _merged(self._answers_for([choice], answers), "")
            if not (last := next(reversed(self._texts(choice)), None)):
                alone[choice] = note_after("", answer)
            elif last.key not in self._unfinished:
                texts[last.key] += note_after(texts[last.key], answer)
        return {choice: note for choice, note in alone.items() if note}

    def _texts(self, choice: int) -> list[Part]:
        return [part for part in self._of(choice) if part.kind == "text"]

    def _of(self, choice: int) -> list[Part]:
        return [
            part for part in self._parts if part.key.choice == choice and (part.text or part.name)
        ]


def _checking_only(pipeline: Pipeline) -> Pipeline:
    return replace(pipeline, mender=replace(pipeline.mender, budget=CHECK_ONLY))


async def _mend(passage: Passage, pipeline: Pipeline, conversation: tuple[Message, ...]) -> Answer:
    """An answer whose `reply` is the code to put in the passage's place."""
    if passage.unreadable:
        gap = NotChecked(passage.path, passage.unreadable)
        return Answer(status="not_checked", reply=passage.code, not_checked=(gap,))
    scaffold = scaffold_for(passage)
    text = Version(code=scaffold.code, language=passage.language)
    old = {line.strip() for line in passage.old or ()}

    def is_new(finding: Finding) -> bool:
        lines = {*range(finding.line, finding.end_line + 1), *(step.line for step in finding.trace)}
        return finding.notable and any(text.line(line) not in old for line in lines)

    subject = Subject(language=passage.language, path=passage.path, fragment=True, wanted=is_new)
    checker = pipeline if passage.mendable else _checking_only(pipeline)
    answer = await checker.mend(conversation, scaffold.code, subject)
    restored = passage.code if answer.code == scaffold.code else scaffold.restore(answer.code)
    return _unmended(answer, passage) if restored is None else replace(answer, reply=restored)


def _unmended(answer: Answer, passage: Passage) -> Answer:
    first, *later = answer.attempts
    draft = first.version
    return replace(
        answer,
        status="findings" if draft.findings else "not_checked" if draft.not_checked else "clean",
        reply=passage.code,
        code=draft.code,
        findings=draft.findings,
        not_checked=draft.not_checked,
        mended=(),
        attempts=(first, *(replace(each, objection=each.objection or _MISFIT) for each in later)),
    )


def _merged(answers: Sequence[Answer], reply: str) -> Answer:
    """One answer for a whole reply. It shows the versions of the code that mattered most."""
    if not answers:
        return Answer(status="clean", reply=reply)
    statuses = {answer.status for answer in answers}
    return replace(
        max(answers, key=lambda each: (len(each.findings + each.mended), len(each.code))),
        status=next((status for status in _WORST_FIRST if status in statuses), "clean"),
        reply=reply,
        findings=tuple(finding for each in answers for finding in each.findings),
        notes=tuple(note for each in answers for note in each.notes),
        mended=tuple(finding for each in answers for finding in each.mended),
        not_checked=tuple(gap for each in answers for gap in each.not_checked),
        rounds=max(each.rounds for each in answers),
    )
