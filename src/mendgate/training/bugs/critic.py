"""Tuning a critic: on the critiques of tampers, and then against the reward model."""

from __future__ import annotations

import asyncio
import re
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from random import Random
from typing import Any

import torch
from datasets import Dataset
from transformers import AutoTokenizer, PrinterCallback, TrainerCallback
from transformers.trainer_utils import get_last_checkpoint
from trl.trainer.rloo_config import RLOOConfig
from trl.trainer.rloo_trainer import RLOOTrainer

from mendgate import config
from mendgate.critics.builtin import NOTHING_TO_FIX, is_content
from mendgate.errors import InputError
from mendgate.hunt.beam import value_of
from mendgate.hunt.claims import HIGHLIGHT_TOKENS, asking, highlights_in, written
from mendgate.hunt.pieces import Piece, pieces_of
from mendgate.hunt.proofs import undoing
from mendgate.hunt.reward import RewardModel
from mendgate.jobs.journal import digest
from mendgate.models import embedded_source
from mendgate.models.embedded.chat import ChatFormat
from mendgate.models.embedded.checkpoint import Checkpoint
from mendgate.training.bugs.preferences import piece_with
from mendgate.training.bugs.records import Bug
from mendgate.training.causal import LORA, save_adapter, with_adapter
from mendgate.training.tuning import DEVICE, Course, Progress, batches_of, padded, tune

_BATCH = 4
_SHARE_CORRECT = 0.15
_LONGEST_PIECE = 1000
# Silence earns 0, and most guesses less, so without a bonus the critic would learn to say nothing.
_BONUS_FOR_A_HIGHLIGHT = 2.0
_FOR_NONSENSE = -2.0


@dataclass(frozen=True)
class Plan:
    base: str
    steps: int
    reward_steps: int
    seed: int


def train_critic(
    bugs: Sequence[Bug], plan: Plan, reward: RewardModel, folder: Path, progress: Progress
) -> None:
    lessons = _lessons(bugs, Random(plan.seed))
    if len(lessons) < _BATCH:
        raise InputError(f"Only {len(lessons)} of the bugs can be learned from: make more tampers.")
    checkpoint = Checkpoint(embedded_source(plan.base))
    torch.manual_seed(plan.seed)
    model = with_adapter(checkpoint)
    _imitate(model, checkpoint, lessons, plan, progress)
    if plan.reward_steps:
        _reinforce(model, checkpoint, [piece for piece, _ in lessons], plan, reward, progress)
    save_adapter(model, checkpoint, folder)


def _lessons(bugs: Sequence[Bug], chance: Random) -> list[tuple[Piece, str]]:
    lessons = []
    for bug in bugs:
        if (piece := piece_with(bug)) and len(bug.fixes()) == 1:
            fix = bug.fixes()[0]
            if bug.origin == "syntax":
                fix = replace(fix, fault=re.split("[.:]", bug.description)[0])
            lessons.append((piece, written([undoing(fix)]).strip()))
        if chance.random() < _SHARE_CORRECT:
            lessons += [(p, NOTHING_TO_FIX) for p in pieces_of(bug.program(correct=True))[0][:1]]
    return [each for each in lessons if len(each[0].context + each[0].text) <= _LONGEST_PIECE]


def _imitate(
    model: Any,
    checkpoint: Checkpoint,
    lessons: Sequence[tuple[Piece, str]],
    plan: Plan,
    progress: Progress,
) -> None:
    chat = ChatFormat(checkpoint)
    prompts = [chat.prompt(asking(piece)) for piece, _ in lessons]
    answers = [[*chat.encode(text), min(chat.end_tokens)] for _, text in lessons]
    decoder, output = model.get_base_model().model, model.get_output_embeddings()

    def loss_of(batch: Sequence[int]) -> torch.Tensor:
        tokens, mask = padded([prompts[at] + answers[at] for at in batch])
        starts = tokens.new_tensor([len(prompts[at]) for at in batch])
        taught = (mask & (torch.arange(mask.shape[1], device=DEVICE) >= starts[:, None]))[:, 1:]
        states = decoder(tokens[:, :-1]).last_hidden_state[taught]
        return torch.nn.functional.cross_entropy(output(states).float(), tokens[:, 1:][taught])

    batches = batches_of(list(map(len, prompts)), _BATCH, plan.seed, plan.steps)[: plan.steps]
    material = (prompts, answers, checkpoint.identity, LORA)
    course = Course(name="Critic", material=material, batches=batches, rate=1e-3)
    tune(model, loss_of, course, progress)


def _reinforce(
    model: Any,
    checkpoint: Checkpoint,
    pieces: Sequence[Piece],
    plan: Plan,
    reward: RewardModel,
    progress: Progress,
) -> None:
    """REINFORCE, against the other samples of a prompt. PPO would need a value model."""

    def reward_of(completions: list[Any], number: list[int], **_: object) -> list[float | None]:
        texts = [completion[0]["content"].strip() for completion in completions]
        return [_reward(text, pieces[at], reward) for text, at in zip(texts, number, strict=True)]

    class Reporter(TrainerCallback):
        def on_log(self, args: Any, state: Any, control: Any, **given: Any) -> None:
            if (mean := given["logs"].get("reward")) is not None:
                step = f"step {state.global_step} of {plan.reward_steps}"
                progress(f"Critic against the reward: {step}, mean reward {mean:.2f}")

    key = digest([pieces, plan, checkpoint.identity, reward.digest])
    state = config.home() / "cache" / f"reinforcing-v1-{key}"
    state.mkdir(parents=True, exist_ok=True)
    rows = [{"prompt": [*map(asdict, asking(p))], "number": at} for at, p in enumerate(pieces)]
    trainer = RLOOTrainer(
        model=model,
        reward_funcs=reward_of,
        train_dataset=Dataset.from_list(rows),
        processing_class=AutoTokenizer.from_pretrained(checkpoint.file("tokenizer.json").parent),
        callbacks=[Reporter()],
        args=RLOOConfig(
            output_dir=str(state),
            max_steps=plan.reward_steps,
            per_device_train_batch_size=_BATCH,
            num_generations=_BATCH,
            max_completion_length=HIGHLIGHT_TOKENS,
            temperature=0.8,
            learning_rate=5e-5,
            beta=0.02,
            seed=plan.seed,
            use_cpu=DEVICE.type == "cpu",
            bf16=False,
            activation_checkpointing=False,
            logging_steps=min(10, plan.reward_steps),
            save_steps=10,
            save_total_limit=1,
            disable_tqdm=True,
            report_to="none",
        ),
    )
    trainer.remove_callback(PrinterCallback)
    trainer.train(resume_from_checkpoint=get_last_checkpoint(str(state)))


def _reward(critique: str, piece: Piece, reward: RewardModel) -> float:
    if highlights := highlights_in(critique, piece):
        scored = tuple(asyncio.run(reward.score(piece, highlights)))
        return value_of(scored) + _BONUS_FOR_A_HIGHLIGHT
    return 0 if critique and is_content(critique) else _FOR_NONSENSE
