"""Whether a heatmap is faithful: undoing the changes that it blames most should lower the score fastest."""

from collections.abc import Iterator, Mapping

import numpy as np

from core.explain.attribution import Scorer
from core.explain.result import Deletion, Order

RESTORED = (0.0, 0.01, 0.025, 0.05, 0.1, 0.2, 0.35, 0.5, 0.75, 1.0)
RANDOM_ORDERS = 3


def deletion_curves(
    scorer: Scorer, image: np.ndarray, baseline: np.ndarray, blame: Mapping[Order, np.ndarray], *, seed: int
) -> Deletion:
    """Restores pixels, highest first, by each map of `blame`, by the size of the change, and by chance.

    Only pixels that differ from the baseline are ranked: chance would waste its turns on the background.
    """
    differing = np.flatnonzero(image != baseline)
    first, last = scorer.scores([image, baseline])

    def restored(ranks: np.ndarray) -> Iterator[np.ndarray]:
        order = differing[np.argsort(-ranks.flat[differing], kind="stable")]
        for share in RESTORED[1:-1]:
            mended, chosen = image.copy(), order[: round(share * len(order))]
            mended.flat[chosen] = baseline.flat[chosen]
            yield mended

    def curve(*rankings: np.ndarray) -> tuple[float, ...]:
        between = np.mean([scorer.scores(restored(ranks)) for ranks in rankings], axis=0)
        return tuple(np.r_[first, between, last].tolist())

    curves = {order: curve(ranks) for order, ranks in blame.items()}
    curves["difference"] = curve(np.abs(image - baseline))
    curves["random"] = curve(*np.random.default_rng(seed).random((RANDOM_ORDERS, *image.shape)))
    return Deletion(RESTORED, curves)
