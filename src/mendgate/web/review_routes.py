"""The routes of the review page."""

from __future__ import annotations

import asyncio
from functools import partial

import msgspec
from fastapi import APIRouter, Request, Response

from mendgate.store.reviews import StoredReview
from mendgate.web.desk import Desk, Edits, Rated, Submission, Tampered, blind
from mendgate.web.listing import rows_of
from mendgate.web.live import Live
from mendgate.web.wire import PageRoute, as_json, body_of


def review_routes(desk: Desk) -> APIRouter:
    routes = APIRouter(prefix="/ui", route_class=PageRoute)
    reviews = desk.store.reviews

    @routes.get("/reviews")
    def listed() -> Response:
        return as_json([_summary(review) for review in reviews.all()])

    @routes.get("/reviews.jsonl")
    def exported() -> Response:
        lines = msgspec.json.Encoder().encode_lines(reviews.all())
        headers = {"Content-Disposition": "attachment"}
        return Response(lines, headers=headers, media_type="application/x-ndjson")

    @routes.post("/reviews")
    async def started(request: Request) -> Response:
        return Live(partial(desk.open, await body_of(request, Submission)))

    @routes.post("/tampers")
    async def tampered(request: Request) -> Response:
        return Live(partial(desk.tamper, await body_of(request, Tampered)))

    routes.include_router(_routes_of_one(desk))
    return routes


def _routes_of_one(desk: Desk) -> APIRouter:
    routes = APIRouter(prefix="/reviews/{review_id}", route_class=PageRoute)
    reviews = desk.store.reviews

    @routes.get("")
    def shown(review_id: str) -> Response:
        review = reviews.get(review_id)
        rows = rows_of(review.code, review.code, review.language)
        return as_json({"review": msgspec.structs.replace(review, critiques=()), "rows": rows})

    @routes.put("")
    async def saved(review_id: str, request: Request) -> Response:
        review = await asyncio.to_thread(desk.save, review_id, await body_of(request, Edits))
        return as_json({"revision": review.revision})

    @routes.delete("")
    def deleted(review_id: str) -> Response:
        reviews.delete(review_id)
        return as_json({})

    @routes.put("/critique")
    def finished(review_id: str) -> Response:
        desk.finish(review_id)
        return as_json({})

    @routes.get("/ratings")
    def to_rate(review_id: str) -> Response:
        return as_json(blind(reviews.get(review_id)))

    @routes.put("/ratings")
    async def rated(review_id: str, request: Request) -> Response:
        await asyncio.to_thread(desk.rate, review_id, await body_of(request, Rated))
        return as_json({})

    @routes.post("/repair")
    async def repaired(review_id: str, request: Request) -> Response:
        await body_of(request, dict)
        return Live(partial(desk.repair, review_id))

    return routes


def _summary(review: StoredReview) -> dict[str, object]:
    lines = [line.strip() for line in review.code.split("\n") if line.strip()]
    return {
        "id": review.id,
        "created": review.created,
        "title": next((line for line in lines if "(" in line), lines[0])[:200],
        "language": review.language,
        "is_tamper": review.tamper is not None,
        "open": sum(comment.decision == "open" for comment in review.comments),
        "unrated": sum(critique.rating.overall is None for critique in review.critiques),
    }
