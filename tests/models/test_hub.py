import errno

import pytest

from mendgate import ModelError
from mendgate.models.hub import fetch


def test_a_download_onto_a_full_disk_does_not_blame_the_network(monkeypatch):
    def download(*_, **__):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr("huggingface_hub.hf_hub_download", download)
    with pytest.raises(ModelError, match=r"No space left on device\. Free some space"):
        fetch("nobody/nothing", "config.json")
