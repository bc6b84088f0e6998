"""Maps of labels: moving them between grids, their patches, and where they lie in the fruit."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from benchmarks.phantoms.conditions import Conditions
from benchmarks.phantoms.generator import pair
from core.ct.anatomy.labelling import find_anatomy
from core.ct.label_map import CAVITY, DARKENED, cropped, label_ml, label_slice, labels_on
from core.ct.lesions.correcting import region_labels
from core.ct.lesions.location import HEIGHT_EDGES, RADIUS_EDGES, darkened_by_place
from core.ct.lesions.patches import find_patches
from core.ct.transform import Grid, Similarity
from core.ct.volume import Volume


def blocks():
    labels = np.zeros((20, 24, 28), np.uint8)
    labels[2:18, 2:22, 2:26] = 1
    labels[4:9, 4:9, 4:9], labels[12:15, 12:15, 20:23], labels[12:14, 4:6, 4:6] = DARKENED, CAVITY, DARKENED
    return Volume(labels, 2.0, "grey", (10.0, -20.0, 5.0))


def test_a_map_is_the_same_after_cropping_and_on_finer_voxels():
    labels = blocks()
    np.testing.assert_array_equal(labels_on(cropped(labels), Grid.of(labels)).stored, labels.stored)
    fine = labels_on(labels, Grid((60, 72, 84), 2 / 3, tuple(np.subtract(labels.origin_mm, 2 / 3))))
    np.testing.assert_allclose(label_ml(fine), label_ml(labels))


@pytest.mark.parametrize("degrees", [0, 35])
def test_a_slice_is_a_plane_of_the_whole(degrees):
    labels = blocks()
    turn = Similarity(
        Rotation.from_euler("z", degrees, degrees=True).as_matrix(), np.array([3.1, -12.2, 0.3])
    )
    whole = labels_on(labels, Grid.of(labels), turn).stored
    assert whole.any()
    for axis in range(3):
        np.testing.assert_array_equal(
            label_slice(labels, Grid.of(labels), axis, 7, turn), whole.take(7, axis)
        )


def test_patches_come_largest_first_with_their_places():
    found = find_patches(blocks())
    assert [(patch.label, round(patch.volume_ml / 0.008)) for patch in found] == [(4, 125), (6, 27), (4, 8)]
    assert found[1].place_mm == (10 + 2 * 21, -20 + 2 * 13, 5 + 2 * 13)


@pytest.mark.parametrize("tilt_deg", [0, 75, 180])
def test_a_lesion_is_placed_along_the_fruit_s_own_axis(tilt_deg):
    scan = pair(3, Conditions(tilt_deg=tilt_deg, voxel_mm=1.5))[1]
    anatomy = replace(find_anatomy(Volume(scan.density, scan.voxel_mm, "density")), axis=scan.axis)
    labels = region_labels(anatomy)
    places = Grid.of(labels).index_to_mm.apply(np.moveaxis(np.indices(labels.shape)[::-1], 0, -1))
    labels.stored[np.linalg.norm(places - anatomy.core_centre_mm - 17 * np.array(scan.axis), axis=-1) < 4] = (
        DARKENED
    )
    shares = np.nan_to_num(darkened_by_place(labels, anatomy))
    height, radius = np.unravel_index(shares.argmax(), shares.shape)
    assert RADIUS_EDGES[radius] == 0
    assert 0.3 <= HEIGHT_EDGES[height] <= 0.7
