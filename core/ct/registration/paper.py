"""The CT paper's registration, in SimpleITK.

It is from "Longitudinal CT Scanning for Explainable Early Detection of Postharvest Disorders". Settings that
the paper leaves out are those of its published scripts. Only the seed is ours.
"""

from contextlib import suppress

import numpy as np
import SimpleITK as sitk

from core.ct.reduction import reduced
from core.ct.transform import Similarity
from core.ct.volume import Volume

STARTS = 10
RIGID_REDUCTIONS, RIGID_SAMPLES, RIGID_ITERATIONS = (4, 2), 0.1, 200
SIMILARITY_REDUCTIONS, SIMILARITY_SAMPLES, SIMILARITY_ITERATIONS = (4, 2, 1), 0.3, 300
SEED = 1
"""ITK takes a seed of zero to mean the clock."""

Pyramid = dict[int, tuple[sitk.Image, sitk.Image]]


def aligned_as_in_paper(reference: Volume, moving: Volume) -> Similarity:
    """Finds the transform from the reference to the moving scan by the paper's recipe.

    Both must be on one scale, with air at 0 and flesh near 1, and stand roughly stem up.
    """
    unit_mm = reference.voxel_mm  # the recipe's rates and tolerances are for lengths in voxels
    pyramid = {
        factor: (_image(reduced(reference, factor), unit_mm), _image(reduced(moving, factor), unit_mm))
        for factor in SIMILARITY_REDUCTIONS
    }
    turns = 2 * np.pi * np.arange(STARTS) / STARTS
    _, rigid = min((_rigid_from(turn, pyramid) for turn in turns), key=lambda outcome: outcome[0])
    found = sitk.Similarity3DTransform()
    found.SetCenter(rigid.GetCenter())
    found.SetMatrix(rigid.GetMatrix())
    found.SetTranslation(rigid.GetTranslation())
    for factor in SIMILARITY_REDUCTIONS:
        method = _mean_squares(SIMILARITY_SAMPLES)
        method.SetOptimizerAsRegularStepGradientDescent(
            learningRate=0.1,
            minStep=1e-10,
            numberOfIterations=SIMILARITY_ITERATIONS,
            gradientMagnitudeTolerance=1e-8,
        )
        method.SetOptimizerScalesFromJacobian()
        _improve(found, method, *pyramid[factor])
    return Similarity(
        np.reshape(found.GetMatrix(), (3, 3)), unit_mm * np.array(found.TransformPoint((0, 0, 0)))
    )


def _rigid_from(turn_rad: float, pyramid: Pyramid) -> tuple[float, sitk.Euler3DTransform]:
    moments = sitk.CenteredTransformInitializerFilter.MOMENTS
    centred = sitk.CenteredTransformInitializer(
        *pyramid[RIGID_REDUCTIONS[0]], sitk.Euler3DTransform(), moments
    )
    rigid = sitk.Euler3DTransform(centred)
    rigid.SetRotation(0, 0, turn_rad)
    for factor in RIGID_REDUCTIONS:
        method = _mean_squares(RIGID_SAMPLES)
        method.SetOptimizerAsLBFGS2(numberOfIterations=RIGID_ITERATIONS)
        cost = _improve(rigid, method, *pyramid[factor])
    return cost, rigid


def _mean_squares(sampled_share: float) -> sitk.ImageRegistrationMethod:
    method = sitk.ImageRegistrationMethod()
    method.SetMetricAsMeanSquares()
    method.SetMetricSamplingStrategy(method.RANDOM)
    method.SetMetricSamplingPercentage(sampled_share, SEED)
    method.SetInterpolator(sitk.sitkLinear)
    return method


def _improve(
    transform: sitk.Transform, method: sitk.ImageRegistrationMethod, reference: sitk.Image, moving: sitk.Image
) -> float:
    """Changes `transform` in place, and returns its mean square."""
    method.SetInitialTransform(transform, inPlace=True)
    with suppress(RuntimeError):  # ITK gives up on a start that leaves the image
        method.Execute(reference, moving)
        return method.GetMetricValue()
    return np.inf


def _image(volume: Volume, unit_mm: float) -> sitk.Image:
    image = sitk.GetImageFromArray(np.nan_to_num(volume.stored, copy=False, posinf=0, neginf=0))
    image.SetSpacing([volume.voxel_mm / unit_mm] * 3)
    image.SetOrigin([corner / unit_mm for corner in volume.origin_mm])
    return image
