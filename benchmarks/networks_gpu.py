"""Training, Integrated Gradients and grading on a GPU, with EfficientNetV2-S on simulated data.

python -m benchmarks.networks_gpu [--only training|heatmaps|sorting] [--weights imagenet] [--shrink FACTOR]

It needs no study. The peers are Captum and Albumentations, and one that is missing costs only its own figure.
At full size the card needs about 40 GB, for the paper's batch in float32.
With --shrink it also runs without a GPU, which tries the script and measures nothing of use.
"""

import argparse
import gc
from importlib import import_module

import torch

from benchmarks.gpu.timing import Bench
from core.device import GpuFailure, computing_on
from core.gpu_check import checked_gpu
from core.parallel import core_count

ROWS = {
    "Training, `standard` at 384 pixels": ("training", "against_plain_steps"),
    "Training at 690 pixels": ("training", "against_the_papers_loop"),
    "Integrated Gradients at 690 pixels": ("heatmaps", "against_captum"),
    "Grading from TIFFs, one network at 690 pixels": ("sorting", "with_one_large_network"),
    "Grading from TIFFs, five folds of `standard`": ("sorting", "with_the_default_ensemble"),
}


def measure(bench: Bench, only: str | None) -> None:
    for row, (module, function) in ROWS.items():
        if only not in (None, module):
            continue
        found = getattr(import_module(f"benchmarks.gpu.{module}"), function)(bench)
        print(f"{row}: {found}", flush=True)
        gc.collect()
        torch.cuda.empty_cache()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument(
        "--shrink", type=int, default=1, help="divide sides by this, and counts by its square"
    )
    parser.add_argument(
        "--weights", default="none", help="as in the training settings; none needs no download"
    )
    parser.add_argument("--only", choices=sorted({module for module, _ in ROWS.values()}))
    options = parser.parse_args()
    try:
        device = checked_gpu()
        print(f"{torch.cuda.get_device_name()}, {core_count()} cores.")
    except GpuFailure as failure:
        print(failure, *(f"{row}: not measured" for row in ROWS), sep="\n")
        if options.shrink == 1:
            return
        print("A dry run on the CPU follows.")
        device = torch.device("cpu")
    with computing_on("cpu" if device.type == "cpu" else "gpu", print):
        measure(Bench(device, options.shrink, options.weights), options.only)


if __name__ == "__main__":
    main()
