"""The options that say which known bugs and reviews to learn from, or to measure on."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from mendgate.files import read_rows

if TYPE_CHECKING:
    from mendgate.store.reviews import StoredReview
    from mendgate.training.bugs.records import Bug

Tampers = Annotated[
    list[Path] | None, typer.Option(metavar="FILE", help="What `tamper` wrote. Repeatable.")
]
Exports = Annotated[
    list[Path] | None,
    typer.Option("--reviews", metavar="FILE", help="An export from the review page. Repeatable."),
]
Stored = Annotated[bool, typer.Option("--stored", help="Also use the stored reviews and runs.")]


def gathered(
    tampers: list[Path] | None, exports: list[Path] | None, stored: bool
) -> tuple[list[Bug], list[StoredReview]]:
    from mendgate.store import Query, open_store
    from mendgate.store.reviews import StoredReview
    from mendgate.training.bugs.preferences import bugs_in
    from mendgate.training.bugs.records import Bug

    bugs = [bug for path in tampers or () for bug in read_rows(path, Bug)]
    reviews = [review for path in exports or () for review in read_rows(path, StoredReview)]
    if stored:
        with open_store() as store:
            reviews += store.reviews.all()
            bugs += bugs_in((), store.export(Query()))
    reviews = list({review.id: review for review in reviews}.values())
    return [*bugs, *bugs_in(reviews)], reviews
