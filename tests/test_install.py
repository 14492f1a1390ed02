"""The wheel works outside the checkout, with the core dependencies alone."""

import os
import re
import subprocess
import sys
from pathlib import Path


def test_the_readmes_example_runs_from_a_wheel(tmp_path):
    environment = {key: value for key, value in os.environ.items() if key != "PYTHONPATH"}

    def run(*command):
        return subprocess.run(
            command, cwd=tmp_path, env=environment, check=True, stdout=subprocess.PIPE, text=True
        ).stdout

    uv, python = [sys.executable, "-m", "uv", "--quiet"], tmp_path / "env/bin/python"
    run(*uv, "build", "--wheel", "--python", sys.executable, "--out-dir", tmp_path, Path.cwd())
    run(*uv, "venv", "--python", sys.executable, "env")
    lock = Path("requirements.lock").resolve().as_uri()
    run(*uv, "pip", "install", "--python", python, "--constraints", lock, *tmp_path.glob("*.whl"))
    assert "matplotlib" not in run(*uv[:-1], "pip", "freeze", "--python", python)
    examples = re.findall(r"```python\n(.*?)```", Path("README.md").read_text(), re.DOTALL)
    assert str(tmp_path) in run(python, "-c", "\n".join([*examples, "print(wbn.__file__)"]))
