import pytest

from mendgate import InputError, Settings, config


@pytest.fixture
def toml(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path / "mendgate.toml"


def test_flags_win_over_variables_which_win_over_the_file(toml, monkeypatch):
    toml.write_text('model = "a"\neffort = "fast"\nretries = 9\n[serve]\nport = 1\n')
    monkeypatch.setenv("MENDGATE_MODEL", "b")
    monkeypatch.setenv("MENDGATE_RETRIES", "5")
    monkeypatch.setenv("MENDGATE_CRITICS", "safety, style")
    assert config.load(Settings, model="c", effort=None) == Settings(
        model="c", effort="fast", retries=5, critics=("safety", "style")
    )


def test_a_file_saved_on_windows_reads_like_a_clean_one(toml):
    toml.write_bytes(b'\xef\xbb\xbfeffort = "fast"\r\n')
    assert config.load(Settings).effort == "fast"


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('efort = "fast"', "efort"),
        ('effort = "max"', "max"),
        ("effort =", "not valid TOML"),
        ("[stores]\nenabled = false", r"unknown table \[stores\]"),
        ("store = false", "`store` must be a table"),
        pytest.param("a = " + "[" * 5000, "not valid TOML", id="deep"),
    ],
)
def test_a_bad_file_is_named_with_the_cause(toml, text, words):
    toml.write_text(text)
    with pytest.raises(InputError, match=f"mendgate.toml.*{words}"):
        config.load(Settings)


def test_a_bad_variable_is_named(monkeypatch):
    monkeypatch.setenv("MENDGATE_TIMEOUT", "soon")
    with pytest.raises(InputError, match="MENDGATE_TIMEOUT"):
        config.load(Settings)
