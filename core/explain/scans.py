"""The scans of one fruit that an explanation compares."""

from dataclasses import dataclass
from datetime import date

from core.ct.anatomy.regions import Anatomy
from core.ct.reconstruction.engines import Engine
from core.ct.transform import Similarity
from core.ct.volume import Volume
from core.learning.inputs.prepared import Prepared


@dataclass(frozen=True, eq=False)
class LaterScan:
    """The scan that the network grades. `prepared` holds its images, in the network's framing."""

    day: date
    volume: Volume
    anatomy: Anatomy
    prepared: Prepared
    engine: Engine = "auto"
    """That which its radiographs' baselines are projected with."""


@dataclass(frozen=True, eq=False)
class EarlierScan:
    day: date
    volume: Volume
    anatomy: Anatomy
    to_later: Similarity
    """Takes a point of this scan to the same tissue in the later one."""
