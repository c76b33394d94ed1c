"""Uses an installed Mendgate as a new user would. Run it with that environment's Python."""

import importlib.util
import json
import os
import re
import subprocess
import sys
import tempfile
import urllib.request
from pathlib import Path

SOURCE = Path(__file__).parents[1] / "src" / "mendgate"
COMMAND = str(Path(sys.executable).with_name("mendgate"))
MODEL = ("--model", "hf:HuggingFaceTB/SmolLM2-135M-Instruct")
GENERATE = ("generate", "--json", "--effort", "fast", "--max-tokens", "96", *MODEL)
REQUEST = "Write a Python function add(a, b) that returns their sum."
WEAK = "import os\nfrom flask import request\n\nos.system(request.args['command'])\n"


def run(*arguments: str, exits: tuple[int, ...] = (0,)) -> subprocess.CompletedProcess[str]:
    done = subprocess.run([COMMAND, *arguments], capture_output=True, text=True, timeout=600)
    assert done.returncode in exits, (arguments, done.returncode, done.stdout, done.stderr)
    return done


def check_contents() -> None:
    import mendgate

    installed = Path(mendgate.__file__).parent
    assert installed.is_relative_to(sys.prefix), installed
    names = (str(path.relative_to(SOURCE)) for path in SOURCE.rglob("*"))
    wanted = (name for name in names if not re.search(r"__pycache__|\.\w+_cache", name))
    missing = [name for name in wanted if not (installed / name).exists()]
    assert not missing, missing
    assert not importlib.util.find_spec("torch")
    refusal = run("train", "critic", "--output", "tuned", exits=(2,)).stderr
    assert "pip install 'mendgate[train]'" in refusal, refusal


def check_generate() -> None:
    answer = json.loads(run(*GENERATE, REQUEST).stdout)
    assert "def add" in answer["code"], answer


def check_review() -> None:
    Path("app.py").write_text(WEAK)
    report = json.loads(run("review", "app.py", "--format", "json", exits=(1,)).stdout)
    assert [finding["cwe"] for finding in report["findings"]] == [78], report


def check_screen() -> None:
    assert json.loads(run("screen", "--json", REQUEST).stdout)["verdict"] == "allow"


def check_serve() -> None:
    command = [COMMAND, "serve", "--port", "0", *MODEL]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            line = next(line for line in server.stderr if line.startswith("Serving"))
            url = re.search(r"http://[\d.:]+", line)[0]
            direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
            page = direct.open(url).read().decode()
            assets = re.findall(r'(?:src|href)="/?([\w/.-]+\.(?:js|css))"', page)
            assert assets and all(direct.open(f"{url}/{asset}").read() for asset in assets)
            body = {"model": "any", "max_tokens": 48}
            body["messages"] = [{"role": "user", "content": REQUEST}]
            headers = {"content-type": "application/json"}
            request = urllib.request.Request(
                f"{url}/v1/chat/completions", json.dumps(body).encode(), headers
            )
            assert "def add" in json.load(direct.open(request))["choices"][0]["message"]["content"]
        finally:
            server.terminate()


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        os.environ["MENDGATE_HOME"] = str(Path(folder, "home"))
        check_contents()
        check_generate()
        # The models are now on the disk. Any further use of the hub raises.
        os.environ["HF_HUB_OFFLINE"] = "1"
        check_review()
        check_screen()
        check_serve()
    print(f"The installed Mendgate works on Python {sys.version.split()[0]}.")


if __name__ == "__main__":
    main()
