"""From settings to a listening server, in one process or several."""

from __future__ import annotations

import asyncio
import copy
import os
import signal
import socket
import sys
import tempfile
from dataclasses import dataclass

import uvicorn
from fastapi import FastAPI
from prometheus_client.multiprocess import mark_process_dead
from uvicorn.config import LOGGING_CONFIG
from uvicorn.supervisors import Multiprocess

from mendgate.config import Settings
from mendgate.errors import InputError
from mendgate.parts import Parts
from mendgate.server.app import create_app
from mendgate.server.guards import is_loopback
from mendgate.server.settings import ServeSettings
from mendgate.server.telemetry import SHARED_FOLDER
from mendgate.server.upstream import address_of, provider_of
from mendgate.store import open_store

_SECONDS_TO_FINISH = 8
# Longer than clients keep an idle connection, so that they never reuse one as it closes.
_SECONDS_IDLE = 95


@dataclass(frozen=True)
class _Factory:
    """Travels to each worker, which builds an application of its own."""

    settings: Settings
    serving: ServeSettings

    def __call__(self) -> FastAPI:
        return create_app(Parts(self.settings), open_store(), self.serving)


class _Supervisor(Multiprocess):
    def keep_subprocess_alive(self) -> None:
        """A dead worker's requests would otherwise count as in flight for ever."""
        before = {process.pid for process in self.processes}
        super().keep_subprocess_alive()
        for pid in before - {process.pid for process in self.processes}:
            mark_process_dead(pid)  # type: ignore[no-untyped-call]


def serve(settings: Settings, serving: ServeSettings) -> None:
    """Serve until a signal says to stop."""
    _check(settings, serving)
    with _listen(serving) as listener:
        config = uvicorn.Config(
            _Factory(settings, serving),
            factory=True,
            workers=serving.workers,
            lifespan="on",
            ws="none",
            log_config=_logging(),
            log_level="warning",
            access_log=False,
            server_header=False,
            proxy_headers=False,
            timeout_keep_alive=_SECONDS_IDLE,
            timeout_graceful_shutdown=_SECONDS_TO_FINISH,
            timeout_worker_healthcheck=60,
        )
        host = f"[{serving.host}]" if ":" in serving.host else serving.host
        address = f"http://{host}:{listener.getsockname()[1]}"
        print(f"Serving {settings.model} in {serving.mode} mode at {address}", file=sys.stderr)
        (_run_workers if serving.workers > 1 else _run_alone)(config, listener)


def _check(settings: Settings, serving: ServeSettings) -> None:
    """Find every mistake that can be found now, while it can still be one line."""
    if not (serving.api_key or is_loopback(serving.host)):
        raise InputError(
            f"Other machines can reach {serving.host or 'that address'}, so the gateway needs "
            "a key: set MENDGATE_SERVE_API_KEY."
        )
    open_store().close()
    parts = Parts(settings)
    try:
        if not (provider := provider_of(settings.model)):
            parts.generator()
        elif is_loopback((upstream := address_of(provider)).host) and upstream.port == serving.port:
            raise InputError(
                f"{provider.upper()}_BASE_URL is the gateway's own address: "
                "set it to the upstream's here, and to the gateway's only for clients."
            )
    finally:
        asyncio.run(parts.aclose())


def _listen(serving: ServeSettings) -> socket.socket:
    family = socket.AF_INET6 if ":" in serving.host else socket.AF_INET
    try:
        listener = socket.create_server((serving.host, serving.port), family=family, backlog=2048)
    except OSError as error:
        cause = (error.strerror or str(error)).partition(" (")[0]
        raise InputError(
            f"Cannot listen on {serving.host}, port {serving.port}: {cause}. "
            "Choose another with --host or --port."
        ) from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _run_alone(config: uvicorn.Config, listener: socket.socket) -> None:
    # After a clean shutdown uvicorn raises the signal again.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    uvicorn.Server(config).run([listener])


def _run_workers(config: uvicorn.Config, listener: socket.socket) -> None:
    with tempfile.TemporaryDirectory(prefix="mendgate-metrics-") as folder:
        os.environ[SHARED_FOLDER] = folder
        _Supervisor(config, sockets=[listener]).run()


def _logging() -> dict[str, object]:
    config = copy.deepcopy(LOGGING_CONFIG)
    config["loggers"]["mendgate"] = {"handlers": ["default"], "propagate": False}
    return config
