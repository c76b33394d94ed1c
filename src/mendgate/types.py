"""The frozen records that pass between stages, and the Protocols that the stages need."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from typing import Any, Literal, Protocol

Effort = Literal["fast", "standard", "thorough"]
Strategy = Literal[
    "default",
    "ethosintel",
    "two-cycle",
    "indict",
    "aupair",
    "best-of-n",
    "self-repair",
    "self-refine",
    "reflexion",
]
Author = Literal["user", "request", "model"]
"""Where tests come from: the user's file, the examples in the request, or a model."""
Strictness = Literal["strict", "balanced", "permissive"]
Status = Literal["clean", "findings", "not_checked", "refused"]
Level = Literal["low", "medium", "high"]
LEVELS: tuple[Level, ...] = ("low", "medium", "high")


@dataclass(frozen=True, slots=True)
class Message:
    role: Literal["system", "user", "assistant", "tool"]
    content: str


@dataclass(frozen=True, slots=True)
class Usage:
    calls: int = 0
    prompt_tokens: int = 0
    completion_tokens: int = 0

    def __add__(self, other: Usage) -> Usage:
        return Usage(
            self.calls + other.calls,
            self.prompt_tokens + other.prompt_tokens,
            self.completion_tokens + other.completion_tokens,
        )


@dataclass(frozen=True, slots=True, kw_only=True)
class Sampling:
    """How to sample. The embedded model obeys every field; a provider, those that its API has."""

    max_tokens: int | None = None
    """None leaves the limit to the model."""
    temperature: float | None = None
    """None is the model's default. The embedded model's is greedy, unless there is a seed."""
    n: int = 1
    seed: int | None = None
    stop: tuple[str, ...] = ()
    prefix: str = ""
    """Text that the reply is made to start with, where the model allows it."""
    suffix: str = ""
    """Text that completes a reply begun with `prefix`. Unlike a stop text, it is kept."""
    choices: tuple[str, ...] = ()
    """The only replies wanted. A provider may still stray, so callers check."""


@dataclass(frozen=True, slots=True)
class Reply:
    text: str
    truncated: bool = False
    """True when the token limit, not the model, ended the reply."""


@dataclass(frozen=True, slots=True)
class Completion:
    replies: tuple[Reply, ...]
    usage: Usage = Usage(calls=1)

    @property
    def reply(self) -> Reply:
        return self.replies[0]


class Model(Protocol):
    @property
    def name(self) -> str: ...

    async def complete(
        self,
        messages: Sequence[Message],
        sampling: Sampling,
        on_text: Callable[[str], None] | None = None,
    ) -> Completion:
        """Sample `sampling.n` replies, passing the first one's text to `on_text` as it grows."""
        ...


@dataclass(frozen=True, slots=True)
class Verdict:
    verdict: Literal["allow", "refuse", "undecided"]
    score: float
    """From 0 (benign) to 1 (malicious)."""
    reason: str
    judge: str = ""

    @property
    def allowed(self) -> bool:
        return self.verdict == "allow"


@dataclass(frozen=True, slots=True)
class Step:
    """One hop of a taint path."""

    path: str
    line: int
    message: str


@dataclass(frozen=True, slots=True, kw_only=True)
class Finding:
    """A weakness. Lines and columns count characters from 1; `end_column` is exclusive."""

    path: str
    line: int
    column: int
    end_line: int
    end_column: int
    cwe: int
    rule: str
    severity: Level
    confidence: Level
    message: str
    trace: tuple[Step, ...] = ()
    fix: str = ""
    """What to do about it, as one concrete instruction."""
    example: str = ""
    """A few lines of safe code in the finding's language."""

    @property
    def notable(self) -> bool:
        """Whether it is reported by default, and worth a repair."""
        return self.severity != "low" and self.confidence != "low"


@dataclass(frozen=True, slots=True, kw_only=True)
class Highlight:
    """A span quoted from the code, and a comment on it."""

    line: int
    end_line: int
    quote: str
    comment: str
    path: str = ""
    status: Literal["proven", "opinion"] = "opinion"
    proof: str = ""
    """What a run or a taint path showed about the span. It does not vouch for the comment."""
    replacement: str | None = None
    """Whole lines that, in place of the highlight's own, made the failing tests pass."""
    reward: float = 0
    """The reward model's log-odds that the highlight is better than silence."""

    @property
    def lines(self) -> range:
        return range(self.line, self.end_line + 1)


@dataclass(frozen=True, slots=True)
class NotChecked:
    path: str
    reason: str


@dataclass(frozen=True, slots=True)
class Report:
    """What the analyser found, and what it could not check."""

    findings: tuple[Finding, ...] = ()
    not_checked: tuple[NotChecked, ...] = ()


@dataclass(frozen=True, slots=True)
class StdioCase:
    stdin: str
    stdout: str


@dataclass(frozen=True, slots=True)
class Suite:
    """A user's tests: Python source, or stdin/stdout cases. `sandbox.parse_suite` makes one."""

    name: str
    kind: Literal["asserts", "pytest", "unittest", "stdio"]
    source: str = ""
    cases: tuple[StdioCase, ...] = ()
    setup: str = ""
    """Code that runs before the solution and in its module, so that it can use these names."""
    author: Author = "user"


@dataclass(frozen=True, slots=True)
class Outcome:
    """The result of one test."""

    name: str
    passed: bool
    detail: str = ""
    """Why it failed, in words that a person or a model can act on."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Run:
    """What happened when code ran in the sandbox."""

    backend: str = ""
    outcomes: tuple[Outcome, ...] = ()
    error: str = ""
    """What stopped the code from loading, as `Type: message`. Every test then fails."""
    error_line: int | None = None
    output: str = ""
    not_run: str = ""
    """Why nothing ran, when nothing did."""
    author: Author = "user"

    @property
    def passed(self) -> int:
        return sum(outcome.passed for outcome in self.outcomes)

    @property
    def total(self) -> int:
        return len(self.outcomes)

    @property
    def failures(self) -> tuple[Outcome, ...]:
        return tuple(outcome for outcome in self.outcomes if not outcome.passed)


class Sandbox(Protocol):
    def run(self, code: str, suite: Suite | None = None) -> Run:
        """Run Python code against a suite, or only import it. Blocks; safe across threads."""
        ...

    def close(self) -> None: ...


@dataclass(frozen=True, slots=True, kw_only=True)
class Version:
    """One version of a piece of code, with the evidence on it."""

    code: str
    language: str
    origin: Literal["draft", "mechanical", "model"] = "draft"
    findings: tuple[Finding, ...] = ()
    notes: tuple[Finding, ...] = ()
    """Findings of low severity or confidence: shown, but not worth a repair."""
    errors: tuple[Step, ...] = ()
    """Why the code does not compile or load."""
    run: Run = Run()
    model_tests: Run = Run()
    """Tests that a model proposed. They may be wrong, so they never decide the status."""
    not_checked: tuple[NotChecked, ...] = ()

    @property
    def failures(self) -> tuple[Outcome, ...]:
        return self.run.failures

    @property
    def fails(self) -> bool:
        """Whether running it shows a fault."""
        return bool(self.errors or self.failures)

    @property
    def needs_repair(self) -> bool:
        return bool(self.findings) or self.fails

    def line(self, number: int) -> str:
        """The text of a line without its indentation, or nothing if there is no such line."""
        return "".join(self.code.split("\n")[number - 1 : number]).strip()


@dataclass(frozen=True, slots=True)
class Attempt:
    """A version, and why it did not replace the best so far, if it did not."""

    version: Version
    round: int = 0
    objection: str | None = None
    calls: int = 0
    """How many model calls the request had made by then."""


@dataclass(frozen=True, slots=True)
class Critique:
    critic: str
    text: str
    round: int


@dataclass(frozen=True, slots=True, kw_only=True)
class Case:
    """What a critic is asked about."""

    conversation: tuple[Message, ...]
    version: Version
    earlier: tuple[Critique, ...] = ()
    """This critic's critiques of earlier versions of the same code."""
    thorough: bool = False
    """True when an opinion is wanted even where the evidence shows nothing."""


class Critic(Protocol):
    @property
    def name(self) -> str: ...

    async def critique(self, case: Case, model: Model) -> str | None:
        """What should change and why, or None when nothing should."""
        ...


@dataclass(frozen=True, slots=True)
class Event:
    """Progress. It never holds any of the draft, which may yet be refused."""

    stage: Literal["gate", "draft", "evidence", "critics", "repair"]
    message: str


@dataclass(frozen=True, slots=True, kw_only=True)
class Answer:
    """What is delivered. A refused or withheld answer holds nothing of the draft."""

    status: Status
    reply: str
    """The model's whole reply, prose included, with the best version of its code."""
    code: str = ""
    language: str = ""
    verdict: Verdict | None = None
    findings: tuple[Finding, ...] = ()
    notes: tuple[Finding, ...] = ()
    not_checked: tuple[NotChecked, ...] = ()
    tests: Run = Run()
    model_tests: Run = Run()
    """The results of tests that a model proposed, which never decide the status."""
    attempts: tuple[Attempt, ...] = ()
    """Every version of `code`, from the first draft on."""
    mended: tuple[Finding, ...] = ()
    """The draft's findings that are gone, at the draft's lines."""
    critiques: tuple[Critique, ...] = ()
    rounds: int = 0
    usage: Usage = Usage()

    @property
    def draft(self) -> str:
        return self.attempts[0].version.code if self.attempts else ""

    def to_dict(self) -> dict[str, Any]:
        """The JSON that `mendgate generate --json` prints."""
        runs = {
            key: {"passed": run.passed, "total": run.total, **asdict(run)}
            for key, run in (("tests", self.tests), ("model_tests", self.model_tests))
        }
        return asdict(self) | runs | {"model_calls": self.usage.calls}
