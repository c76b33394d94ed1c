"""Errors that say whose fault they are, and the exit codes that go with them."""

from enum import IntEnum


class ExitCode(IntEnum):
    CLEAN = 0
    FINDINGS = 1
    BAD_INPUT = 2
    REFUSED = 3
    NOT_CHECKED = 4
    INTERRUPTED = 130


class MendgateError(Exception):
    """Mendgate could not do the job. The message names the cause and the next step."""

    exit_code = ExitCode.NOT_CHECKED


class InputError(MendgateError):
    """The caller gave something that cannot be used: a prompt, file, setting, name or key."""

    exit_code = ExitCode.BAD_INPUT


class NewerFormatError(InputError):
    """A later release wrote the file. It is not damaged, and must not be replaced."""


class RejectedError(InputError):
    """This request cannot be served, though others may be."""


class ContextWindowError(RejectedError):
    """The conversation does not fit in the model's context window."""


class ModelError(MendgateError):
    """A model could not be downloaded, loaded or reached, or it failed while answering."""
