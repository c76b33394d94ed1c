"""The page, its assets and its data. Nothing under `/ui/` is a public API."""

from __future__ import annotations

from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Annotated

import msgspec
from fastapi import APIRouter, Request, Response

from mendgate.analysis import SUPPORTED
from mendgate.analysis.rulebook import built_in
from mendgate.parts import Parts
from mendgate.store import Query, Store
from mendgate.web.desk import Desk
from mendgate.web.live import Live
from mendgate.web.panels import view_of
from mendgate.web.review_routes import review_routes
from mendgate.web.trials import Trial
from mendgate.web.wire import PageRoute, as_json, body_of, parameters_of

PAGE_SIZE = 50
_ASSETS = Path(__file__).with_name("assets")
_MEDIA_TYPES = {
    ".html": "text/html",
    ".css": "text/css",
    ".js": "text/javascript",
    ".svg": "image/svg+xml",
}


class _Period(msgspec.Struct):
    since: Annotated[datetime, msgspec.Meta(tz=True)]


def router(parts: Parts, store: Store) -> APIRouter:
    """The page's routes. They check no Host, Origin or key: mount them behind guards that do."""
    routes = APIRouter(include_in_schema=False, route_class=PageRoute)
    assets = {path.name: path for path in _ASSETS.iterdir() if path.suffix in _MEDIA_TYPES}

    @routes.get("/")
    def page() -> Response:
        return asset("index.html")

    @routes.get("/ui/assets/{name}")
    def asset(name: str) -> Response:
        if name not in assets:
            return Response(status_code=404)
        return Response(assets[name].read_bytes(), media_type=_MEDIA_TYPES[assets[name].suffix])

    @routes.get("/ui/settings")
    def settings() -> Response:
        ours = {"model": parts.settings.model, "effort": parts.settings.effort}
        return as_json(ours | {"storing": store.enabled, "languages": SUPPORTED})

    @routes.get("/ui/runs")
    def runs(request: Request) -> Response:
        found = store.find(parameters_of(request, Query), PAGE_SIZE + 1)
        return as_json({"runs": found[:PAGE_SIZE], "more": len(found) > PAGE_SIZE})

    @routes.get("/ui/runs/{run_id}")
    def run(run_id: str) -> Response:
        return as_json(view_of(store.get(run_id)))

    @routes.post("/ui/runs")
    async def start_run(request: Request) -> Response:
        return Live(partial((await body_of(request, Trial)).run, parts, store))

    @routes.get("/ui/trends")
    def trends(request: Request) -> Response:
        totals = store.trends(parameters_of(request, _Period).since)
        rules = [rule for file in built_in("shared") for rule in file.rule.values()]
        titles = {rule.cwe: rule.title for rule in reversed(rules)}
        return as_json({"days": totals.days, "weaknesses": totals.weaknesses, "titles": titles})

    routes.include_router(review_routes(Desk(parts, store)))
    return routes
