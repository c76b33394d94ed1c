"""A review from start to end: of paths, or of one text."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

from mendgate.analysis import SUPPORTED
from mendgate.errors import InputError
from mendgate.review.baseline import read_baseline, without_accepted
from mendgate.review.discovery import NOT_CODE, Found, discover
from mendgate.review.kinds import kind_named, kind_of, kind_of_script
from mendgate.review.project import lies_within, project_root
from mendgate.review.records import Review, Scope, Target, combined, unchecked
from mendgate.review.reviewer import Job, Reviewer
from mendgate.review.settings import ReviewSettings
from mendgate.types import NotChecked

DEFAULTS = ReviewSettings()
# Less code than this is reviewed sooner than a worker process starts.
_BYTES_PER_WORKER = 200_000


def review_paths(
    paths: Iterable[str | Path], settings: ReviewSettings = DEFAULTS, *, within: Path | None = None
) -> Review:
    """Review files and folders. Given `within`, no file outside that folder is read."""
    given = [Path(path) for path in ([paths] if isinstance(paths, str) else paths)]
    for path in given:
        if within and not lies_within(within, path):
            raise InputError(f"{path} is outside {within}.")
    return review_found(discover(given, settings.exclude), Job(settings, project_root(), within))


def review_text(
    text: str,
    language: str | None = None,
    *,
    path: str = "<code>",
    settings: ReviewSettings = DEFAULTS,
) -> Review:
    """Review one text, opening no source file. Without `language`, `path` or a `#!` line says."""
    accepted = read_baseline(settings.baseline)
    kind = kind_of_text(text, language, path)
    if kind is None:
        return unchecked(path, NOT_CODE)
    reviewer = _text_reviewer(Job(settings, project_root(), follow_imports=False))
    target = Target(path, kind, named=True, text=text)
    return without_accepted(replace(reviewer.review(target), scopes=(Scope(target),)), accepted)


def kind_of_text(text: str, language: str | None, path: str) -> str | None:
    if not language:
        return kind_of(path) or kind_of_script(text)
    if kind := kind_named(language):
        return kind
    raise InputError(f"There is no language '{language}': use one of {', '.join(SUPPORTED)}.")


_text_reviewer = lru_cache(maxsize=4)(Reviewer)


def review_found(found: Sequence[Found], job: Job) -> Review:
    accepted = read_baseline(job.settings.baseline)
    reviewer = Reviewer(job)  # A bad rule file stops the run here, not in each worker.
    targets = [item for item in found if isinstance(item, Target)]
    wanted = sum(target.size for target in targets) // _BYTES_PER_WORKER
    if wanted:
        from mendgate.review.workers import cores, review_in_workers

        count = min(job.settings.jobs or cores(), wanted, len(targets))
        reviews = review_in_workers(job, targets, count)
    else:
        reviews = [reviewer.review(target) for target in targets]
    gaps = tuple(item for item in found if isinstance(item, NotChecked))
    scopes = tuple(Scope(target) for target in sorted(targets, key=lambda target: target.path))
    return without_accepted(combined([Review(not_checked=gaps, scopes=scopes), *reviews]), accepted)
