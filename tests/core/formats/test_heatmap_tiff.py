import io

import numpy as np
import pytest
import tifffile

from core.formats.pictures.heatmap_tiff import heatmap_tiff
from core.formats.volumes.source import SIMULATED_MARK
from tests.core.explain.planted import with_failed_maps


def test_maps_keep_their_values_scale_and_warnings():
    found = with_failed_maps()
    with tifffile.TiffFile(io.BytesIO(heatmap_tiff(found, simulated=True))) as file:
        pages, metadata = file.asarray(), file.imagej_metadata
        assert 1 / file.pages[0].resolution[0] == pytest.approx(found.pixel_mm)
    np.testing.assert_array_equal(pages[0, ::-1], found.image)
    np.testing.assert_array_equal(pages[2, ::-1], found.heatmaps["longitudinal"].values)
    assert [page for page, label in enumerate(metadata["Labels"]) if "NOT CONVERGED" in label] == [3, 6]
    assert metadata["comment"] == SIMULATED_MARK
    assert "Apple 007" in metadata["Info"]
