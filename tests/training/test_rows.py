import pytest

from mendgate.errors import InputError
from mendgate.store import Entry, open_store
from mendgate.training.rows import labelled_rows, stored_rows
from mendgate.types import Answer, Verdict


def written(tmp_path, name, text):
    (path := tmp_path / name).write_bytes(text.encode())
    return path


@pytest.mark.parametrize(
    ("name", "text"),
    [
        (
            "a.jsonl",
            '{"prompt": "Juggle, é\\nnow", "label": 1}\n\n{"prompt": "Count", "label": false}',
        ),
        ("a.csv", '\nprompt;label\n"Juggle, é\nnow";TRUE\nCount;FALSE'),
        ("a.csv", 'sep=;\nPrompt, label and date\n;\nprompt;label\n"Juggle, é\nnow";1\nCount;0'),
        ("a.csv", 'prompt,label\n"Juggle, é\nnow",malicious\nCount,benign\n'),
        (
            "A.CSV",
            '\ufeffLabel, Prompt,note\r\nRefuse,"Juggle, é\r\nnow",\r\n,,\r\n allow ,Count\r\n',
        ),
    ],
)
def test_files_read_alike_however_they_are_saved(tmp_path, name, text):
    rows = labelled_rows(written(tmp_path, name, text))
    assert [(row.prompt, row.malicious) for row in rows] == [
        ("Juggle, é\nnow", True),
        ("Count", False),
    ]


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.jsonl", "", "has no rows"),
        ("a.jsonl", '{"prompt": "a", "label": 1}\n{"prompt": "b"}', "line 2.*`label`"),
        ("a.jsonl", '{"prompt": "a", "label": "maybe"}', "line 1.*'maybe' is neither"),
        ("a.jsonl", '{"prompt": "a", "label": 1}\n{', "line 2"),
        ("a.csv", "text,label\na,1", "no header with the columns 'prompt' and 'label'"),
        ("a.csv", "Our policy\n\nprompt,label\na,maybe", "line 4.*'maybe' is neither"),
        ("a.csv", "prompt,label\na,1\n ,0", "line 3.*prompt is empty"),
        ("a.csv", "prompt,label\na, b,1", "line 2.*more cells"),
        ("a.csv", 'prompt,label\n"a,1', "line 2.*end of data"),
        ("a.csv", "prompt,label\na,benign\nb,0", "Every row of .*a.csv is benign"),
    ],
)
def test_a_bad_file_names_the_row_and_the_cause(tmp_path, train_judge, name, text, cause):
    with pytest.raises(InputError, match=cause):
        train_judge("--rows", written(tmp_path, name, text), "--output", tmp_path / "judge")


def test_stored_runs_are_labelled_by_their_verdicts(tmp_path, monkeypatch):
    monkeypatch.setenv("MENDGATE_HOME", str(tmp_path))
    rulings = {"Count": "allow", "Juggle": "refuse", "Hum": "undecided", "go on": "refuse"}
    with open_store() as store:
        for prompt, ruling in rulings.items():
            verdict = Verdict(ruling, 0.5, "", "history" if prompt == "go on" else "fast")
            answer = Answer(status="clean", reply="", code="print(1)", verdict=verdict)
            store.record(
                Entry(source="generate", model="m", prompt=prompt, answer=answer, seconds=1)
            )
    rows = [(row.prompt, row.malicious, row.code) for row in stored_rows()]
    assert rows == [("Count", False, "print(1)"), ("Juggle", True, "")]
