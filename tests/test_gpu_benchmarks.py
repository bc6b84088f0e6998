"""A computer with a GPU may have none of the libraries that a study needs, and no peer."""

import subprocess
import sys
from importlib.metadata import packages_distributions
from pathlib import Path

from benchmarks.networks_gpu import ROWS
from tests.test_dependencies import PROJECT, names_of

USUAL = {
    *("huggingface-hub", "joblib", "llvmlite", "numba", "numpy", "opencv-python-headless", "pandas"),
    *("pillow", "psutil", "safetensors", "scikit-image", "scikit-learn", "scipy", "threadpoolctl"),
    *("tifffile", "torch", "torchvision"),
}
ABSENT = names_of(PROJECT["dependencies"]) - USUAL | {"captum"}


def test_the_gpu_benchmarks_run_without_them(monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    modules = [module for module, own in packages_distributions().items() if names_of(own) & ABSENT]
    script = (
        f"import sys; sys.modules.update(dict.fromkeys({modules}))\n"
        "import benchmarks.fdk_gpu, benchmarks.networks_gpu\n"
        "benchmarks.networks_gpu.main()"
    )
    printed = subprocess.check_output(
        [sys.executable, "-c", script, "--shrink", "30"], cwd=Path(__file__).parents[1], text=True
    )
    figures = dict(line.split(": ", 1) for line in printed.splitlines()[-len(ROWS) :])
    assert figures.keys() == ROWS.keys() and all(figure[0].isdigit() for figure in figures.values())
    assert "Captum is not measured" in printed
