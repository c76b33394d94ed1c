"""The libraries that only some commands need."""

from importlib.util import find_spec

from mendgate.errors import InputError

_EXTRAS = {
    "eval": ("bandit", "choix", "distributed", "matplotlib"),
    "train": ("torch", "transformers", "peft", "trl"),
}


def require(extra: str) -> None:
    if missing := [name for name in _EXTRAS[extra] if not find_spec(name)]:
        raise InputError(f"This needs {', '.join(missing)}: run `pip install 'mendgate[{extra}]'`.")
