"""The one setting that chooses the device, on a computer whose card does not work."""

import pytest
import torch

from core.errors import InputError
from jobs.stages import reconstruct
from tests.raw_scans import small_scan
from tests.studies import new_study


@pytest.mark.skipif(torch.cuda.is_available(), reason="this computer's GPU works")
def test_auto_goes_on_with_the_cpu_and_says_so_and_no_device_makes_results_stale(tmp_path, monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "0")
    cli = new_study(tmp_path / "study")
    study = cli.library
    cli("import", "scans", small_scan(tmp_path / "1", seed=1), "--apple", 1)
    assert "Reconstruction went on with the CPU." in cli("run", "reconstruct").err
    assert not any(step.flags for step in cli.plan().steps(reconstruct.STAGE).values())
    for device in ("gpu", "cpu"):
        study.configure("compute", device=device)
        assert study.status("reconstruct").counts == {"reconstruct": {"current": 1}}
    cli("import", "scans", small_scan(tmp_path / "2", seed=2), "--apple", 2)
    assert "CPU" not in cli("run", "reconstruct").err
    study.configure("compute", device="auto")
    assert [len(note.titles) for note in study.status("reconstruct").notes if "CPU" in note.reason] == [1]


def test_an_engine_that_needs_the_gpu_is_refused_on_the_cpu(tmp_path):
    study = new_study(tmp_path / "study").library
    study.configure("reconstruct", engine="gpu")
    with pytest.raises(InputError, match="needs the GPU"):
        study.configure("compute", device="cpu")
