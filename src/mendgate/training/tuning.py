"""One pass of gradient descent that can be stopped and resumed, on a GPU where there is one."""

from __future__ import annotations

import hashlib
import io
import math
import pickle
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from random import Random
from statistics import fmean

import torch
from transformers.utils import logging

from mendgate import config
from mendgate.errors import InputError
from mendgate.files import write_atomically

Progress = Callable[[str], None]

DEVICE = torch.device("cuda" if torch.cuda.is_available() else "cpu")
FORMAT_VERSION = 1
SAVE_EVERY = 40
_WARM_UP = 30
_FEWEST_STEPS = 40

# Its report on the unused layers of each model would read as a fault.
logging.set_verbosity_error()  # type: ignore[no-untyped-call]
logging.disable_progress_bar()  # type: ignore[no-untyped-call]


@dataclass(frozen=True, kw_only=True)
class Course:
    name: str
    material: object
    """All else that decides the result. A checkpoint is resumed only by the same course."""
    batches: Sequence[Sequence[int]]
    rate: float


def batches_of(
    lengths: Sequence[int], size: int, seed: int, fewest: int = _FEWEST_STEPS
) -> list[list[int]]:
    """Indices in shuffled batches of similar length: one pass, or more over a small set."""
    chance = Random(seed)
    batches: list[list[int]] = []
    while len(batches) < fewest:
        order = sorted(range(len(lengths)), key=lambda at: lengths[at] * chance.uniform(1, 1.25))
        epoch = [order[start : start + size] for start in range(0, len(order), size)]
        batches += chance.sample(epoch, len(epoch))
    return batches


def padded(sequences: Sequence[Sequence[int]]) -> tuple[torch.Tensor, torch.Tensor]:
    """Tokens padded on the right, and the mask of the real ones."""
    width = max(map(len, sequences))
    tokens = [[*each, *[0] * (width - len(each))] for each in sequences]
    mask = [[at < len(each) for at in range(width)] for each in sequences]
    return torch.tensor(tokens, device=DEVICE), torch.tensor(mask, device=DEVICE)


def tune(
    model: torch.nn.Module,
    loss_of: Callable[[Sequence[int]], torch.Tensor],
    course: Course,
    progress: Progress,
) -> None:
    """A finished course keeps its checkpoint, so that running it again costs nothing."""
    trained = {name: each for name, each in model.named_parameters() if each.requires_grad}
    optimiser = torch.optim.AdamW(trained.values(), course.rate, fused=True)
    key = hashlib.sha256(repr(course).encode()).hexdigest()[:24]
    path = config.home() / "cache" / f"training-v{FORMAT_VERSION}-{key}.pt"
    first, steps, started = 0, len(course.batches), time.monotonic()
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        if path.exists():
            first, weights, state = torch.load(path, DEVICE, weights_only=True)
            model.load_state_dict(weights, strict=False)
            optimiser.load_state_dict(state)
            progress(f"{course.name}: resuming after step {first} of {steps}")
    except (OSError, RuntimeError, EOFError, pickle.UnpicklingError) as error:
        cause = getattr(error, "strerror", None) or "it is damaged, so delete it"
        raise InputError(f"Cannot use the checkpoint {path}: {cause}.") from None

    losses = []
    for step in range(first + 1, steps + 1):
        warmth = min(step / min(_WARM_UP, steps / 5), 1 - (step - 1) / steps)
        optimiser.param_groups[0]["lr"] = course.rate * warmth
        with torch.autocast(DEVICE.type, torch.bfloat16, enabled=_has_bfloat16()):
            loss = loss_of(course.batches[step - 1])
        losses.append(loss.item())
        torch.autograd.backward(loss)
        torch.nn.utils.clip_grad_norm_(trained.values(), 1)
        optimiser.step()
        optimiser.zero_grad()
        if step % SAVE_EVERY == 0 or step == steps:
            torch.save((step, trained, optimiser.state_dict()), saved := io.BytesIO())
            write_atomically(path, saved.getvalue())
            left = math.ceil((time.monotonic() - started) / (step - first) * (steps - step) / 60)
            recent = fmean(losses[-SAVE_EVERY // 2 :])
            progress(f"{course.name}: step {step} of {steps}, loss {recent:.2f}, {left} min left")


def _has_bfloat16() -> bool:
    if DEVICE.type == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    abilities = torch.cpu.get_capabilities()
    return bool(abilities.get("avx512_bf16") or abilities.get("amx_bf16"))
