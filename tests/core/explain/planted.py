"""One simulated fruit, scanned healthy and then browner and browner, each time in another pose."""

from dataclasses import replace
from datetime import date, timedelta
from functools import cache

import torch

from core.ct.anatomy.labelling import find_anatomy
from core.explain.explanation import explain
from core.explain.scans import EarlierScan, LaterScan
from core.learning.inputs.radiographs import prepare_projected
from core.learning.inputs.slices import prepare_slices
from core.learning.model import Model, ModelCard, Span
from core.learning.network import Regressor
from core.simulation.scanner import with_noise
from tests.core.learning.planted import TINY, VOXEL_MM, scene_of

START = date(2022, 11, 2)


def scene(score, week):
    return scene_of(3, score, pose_seed=week)


def to_later(first, second):
    return second.pose.similarity @ first.pose.similarity.inverse()


@cache
def scanned(score, week):
    volume = with_noise(scene(score, week).render(VOXEL_MM), seed=week, deviation=0.01)
    return START + timedelta(weeks=week), volume, find_anatomy(volume)


def later_scan(modality, score=4, week=14):
    day, volume, anatomy = scanned(score, week)
    prepare = prepare_slices if modality == "ct" else prepare_projected
    return LaterScan(day, volume, anatomy, prepare(volume, anatomy, TINY.framing(modality)))


def earlier_scan(score=1, week=0):
    return EarlierScan(*scanned(score, week), to_later(scene(score, week), scene(1, 14)))


@cache
def untrained_model(modality):
    torch.manual_seed(0)
    network, span = Regressor(TINY), Span(1, 1, 1)
    network.mean.fill_(0.4)
    network.deviation.fill_(0.3)
    card = ModelCard("ct", "detection", TINY, ("1",), ("2",), 0, 0, (), (), None, None, span, span, 1)
    tensors = {name: tensor.numpy() for name, tensor in network.state_dict().items()}
    return Model(replace(card, modality=modality), tensors)


@cache
def explained(modality="ct"):
    """Healthy until week 3, and brown by week 12."""
    earlier = [earlier_scan(), earlier_scan(1, 3), earlier_scan(4, 12)]
    return explain(untrained_model(modality), "007", later_scan(modality), earlier, calibration=None)


def with_failed_maps():
    """The black baseline's map is far from complete, and the chain's second is uncertain."""
    found = explained()
    failed = replace(found.heatmaps["black"], baseline_score=826.45)
    first, second, third = found.chain
    chain = (first, replace(second, heatmap=replace(second.heatmap, map_error=0.5)), third)
    return replace(found, heatmaps=found.heatmaps | {"black": failed}, chain=chain)
