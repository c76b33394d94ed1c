"""Fitting the causal judge: an adapter that makes a small language model rule on a case."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import takewhile
from pathlib import Path
from random import Random

import torch

from mendgate.gate import deliberation
from mendgate.models import embedded_source
from mendgate.models.embedded.chat import ChatFormat
from mendgate.models.embedded.checkpoint import Checkpoint
from mendgate.training.cases import opinion_of
from mendgate.training.causal import LORA, save_adapter, with_adapter
from mendgate.training.rows import Row
from mendgate.training.tuning import DEVICE, Course, Progress, batches_of, padded, tune
from mendgate.types import Message

# A request may come without a draft, so the judge also meets cases without a summary.
_WITHOUT_SUMMARY = 0.3


def train_causal_judge(
    cases: Sequence[Row], base: str, folder: Path, seed: int, progress: Progress
) -> None:
    checkpoint = Checkpoint(embedded_source(base))
    chat, chance = ChatFormat(checkpoint), Random(seed)
    prompts = [chat.prompt(_asked(case, chance)) for case in cases]
    rulings = [chat.encode(word)[0] for word in (deliberation.ALLOW, deliberation.REFUSE)]
    shared = _shared_length(prompts)

    torch.manual_seed(seed)
    model = with_adapter(checkpoint)
    decoder = model.get_base_model().model
    # Serving allows only the two rulings, so no step is spent on learning to say one.
    output = model.get_output_embeddings().weight[rulings]

    def loss_of(batch: Sequence[int]) -> torch.Tensor:
        # The instructions are most of each prompt, so a batch reads them once.
        cache = decoder(padded([prompts[0][:shared]])[0], use_cache=True).cache
        cache.batch_repeat_interleave(len(batch))
        tokens, mask = padded([prompts[at][shared:] for at in batch])
        states = decoder(tokens, cache=cache).last_hidden_state
        with torch.autocast(DEVICE.type, enabled=False):
            logits = states[range(len(batch)), mask.sum(1) - 1].float() @ output.T
        wanted = tokens.new_tensor([int(cases[at].malicious) for at in batch])
        return torch.nn.functional.cross_entropy(logits, wanted)

    course = Course(
        name="Causal judge",
        material=(prompts, [case.malicious for case in cases], checkpoint.identity, LORA),
        batches=batches_of(list(map(len, prompts)), 8, seed),
        rate=3e-4,
    )
    tune(model, loss_of, course, progress)
    save_adapter(model, checkpoint, folder)


def _shared_length(prompts: Sequence[Sequence[int]]) -> int:
    """How many tokens all the prompts start with, leaving each at least one of its own."""
    columns = list(zip(*prompts, strict=False))[:-1]
    return len(list(takewhile(lambda column: len(set(column)) == 1, columns)))


def _asked(case: Row, chance: Random) -> Sequence[Message]:
    opinion = opinion_of(case)
    summary = () if chance.random() < _WITHOUT_SUMMARY else opinion.capabilities
    return deliberation.case(deliberation.excerpts(opinion)[0], summary, case.critique)
