"""Model files from the Hugging Face hub: downloaded once, then used offline."""

from __future__ import annotations

import errno
from pathlib import Path
from typing import Any

from mendgate.errors import InputError, ModelError


class MissingFileError(InputError):
    """The model exists, but this file of it does not."""


def fetch(
    repository: str, filename: str, progress_bar: type[Any] | None = None, revision: str = "main"
) -> Path:
    """The local copy of one file. The hub's cache never exposes a half-written download."""
    from httpx2 import HTTPError
    from huggingface_hub import errors, hf_hub_download, try_to_load_from_cache

    try:
        cached = try_to_load_from_cache(repository, filename, revision=revision)
        if isinstance(cached, str):
            return Path(cached)
        if cached is None:
            return Path(
                hf_hub_download(repository, filename, revision=revision, tqdm_class=progress_bar)
            )
    except (errors.RepositoryNotFoundError, errors.HFValidationError):
        raise InputError(
            f"The hub has no model {repository} that you may read: check the name, or set HF_TOKEN."
        ) from None
    except errors.RemoteEntryNotFoundError:
        pass
    except (OSError, HTTPError) as error:
        cause = str(error.__cause__ or error).strip().partition("\n")[0].rstrip(".")
        is_full = getattr(error, "errno", None) == errno.ENOSPC
        remedy = "Free some space, or set HF_HOME" if is_full else "Check the name and the network"
        raise ModelError(
            f"Could not download {filename} of {repository}: {cause}. {remedy}, then run again."
        ) from None
    raise MissingFileError(f"The model {repository} has no {filename}.")
