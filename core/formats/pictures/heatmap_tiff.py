"""An explanation's images and maps as one ImageJ TIFF."""

import io

import numpy as np
import tifffile

from core.explain.result import Explanation, Heatmap
from core.formats.volumes.source import SIMULATED_MARK


def heatmap_tiff(explanation: Explanation, *, simulated: bool) -> bytes:
    """Encodes labelled float32 pages, top row first: input, baseline, the maps, and the chain's links."""
    pages = {"input": explanation.image, f"baseline of {explanation.baseline_day}": explanation.earlier_image}
    maps = {f"{name} heatmap": heatmap for name, heatmap in explanation.heatmaps.items()}
    if len(explanation.chain) > 1:
        maps |= {f"{link.start} to {link.end}": link.heatmap for link in explanation.chain}
    pages |= {_label(name, heatmap): heatmap.values for name, heatmap in maps.items()}
    averaged = ", averaged over flips and turns" if explanation.averaged else ""
    facts = [
        f"Apple {explanation.apple_id}, {explanation.scan_day}, {explanation.image_label}",
        f"Network: {explanation.modality}, {explanation.task}",
        f"Maps are in units of {explanation.outcome.name} per pixel{averaged}",
        *(f"{name}: {heatmap.convergence}" for name, heatmap in maps.items()),
    ]
    metadata = {"axes": "ZYX", "unit": "mm", "Labels": list(pages), "Info": "\n".join(facts)}
    file = io.BytesIO()
    tifffile.imwrite(
        file,
        np.stack(list(pages.values()), dtype=np.float32)[:, ::-1],
        imagej=True,
        resolution=(1 / explanation.pixel_mm,) * 2,
        metadata=metadata | ({"comment": SIMULATED_MARK} if simulated else {}),
    )
    return file.getvalue()


def _label(name: str, heatmap: Heatmap) -> str:
    scores = f"score {heatmap.baseline_score:.3f} to {heatmap.input_score:.3f}"
    return ", ".join(filter(None, [heatmap.flag, name, scores, f"sum {heatmap.attribution_sum:.3f}"]))
