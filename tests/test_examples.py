"""Every Python example in the manual runs, and so does the notebook."""

import re
import subprocess
import sys
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

from tests.studies import TINY_CT_NETWORKS

ROOT = Path(__file__).parents[1]
EXAMPLES = {
    page.relative_to(ROOT).as_posix(): code
    for page in [*ROOT.glob("*.md"), *(ROOT / "docs").rglob("*.md")]
    if (code := "\n".join(re.findall(r"```python\n(.*?)```", page.read_text(encoding="utf-8"), re.S)))
}
FROM_PYTHON = "docs/python.md"


def run(code, folder):
    (folder / "example.py").write_text(code, encoding="utf-8")
    done = subprocess.run([sys.executable, "example.py"], cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_the_python_page_goes_from_files_to_grades(finished_original, tmp_path):
    for name in ("apples.csv", "scans", "juice", "new fruit"):
        (tmp_path / name).symlink_to(finished_original.folder / "simulated" / name)
    (tmp_path / "braeburn").mkdir()
    (tmp_path / "braeburn" / "study.toml").write_text(TINY_CT_NETWORKS)
    printed = run(f"{EXAMPLES[FROM_PYTHON]}\nprint(grades.predicted_score.count(), 'graded')", tmp_path)
    assert "density" in printed
    assert "The study has no apple no such apple" in printed
    assert "3 graded" in printed
    assert "Porosity of the fruit" in (tmp_path / "porosity.html").read_text(encoding="utf-8")


@pytest.mark.parametrize("page", sorted(EXAMPLES.keys() - {FROM_PYTHON}))
def test_the_other_examples_run(page, measured_original, tmp_path):
    measured_original.copied_to(tmp_path / "braeburn")
    run(EXAMPLES[page], tmp_path)


def test_the_notebook_runs_and_draws(finished_original, tmp_path):
    demo = finished_original.copied_to(tmp_path / "demo")
    (demo.folder / "simulated").symlink_to(finished_original.folder / "simulated")
    notebook = nbformat.read(ROOT / "docs" / "example.ipynb", as_version=4)
    NotebookClient(notebook, timeout=600, resources={"metadata": {"path": tmp_path}}).execute()
    shown = [output.get("data", {}) for cell in notebook.cells for output in cell.get("outputs", ())]
    assert sum("application/vnd.plotly.v1+json" in data for data in shown) == 3
    assert any("predicted_score" in data.get("text/plain", "") for data in shown)
