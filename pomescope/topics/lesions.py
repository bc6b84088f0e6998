"""What was found in the scans, shown so that a person can check it."""

from typing import Annotated

import numpy as np
import pandas as pd
from pydantic import Field

from core.ct.label_map import DARKENED, OUTSIDE, cropped, label_slice, labels_on
from core.ct.lesions.location import HEIGHT_EDGES, RADIUS_EDGES
from core.ct.transform import Grid, Similarity
from core.ct.volume import Volume
from core.errors import NothingToShow
from core.figures.lesions import Tile, contact_sheet_figure, onset_figure, surfaces_figure
from db.scans import Scan
from jobs.stages import measure, reconstruct, register
from jobs.stages.measuring import darkened_by_place_in
from pomescope.arguments import Day, checked
from pomescope.lookup import find_apple, find_scan
from pomescope.tables import ct
from pomescope.tables.flags import flag_notes
from pomescope.topics.topic import Exhibit, Listing, Topic

SCANS_PER_SHEET = 40
TILE_PIXELS = 100
TILE_MARGIN = 1.25
"""Of the fruit's width, so that a holder or a neighbour shows."""
FLESH_GREY = 0.8
"""Every tile shows flesh in this grey, whatever else its scan holds."""
SURFACE_VOXELS = 80
ONSET_ML = 0.3
"""Healthy fruit stay below this."""


class Lesions(Topic):
    @checked
    def patches(self, apple: str, date: Day) -> Listing:
        """Returns the separate patches in the scan of `apple` on `date`, largest first."""
        table = ct.patches(self._plan, [find_scan(self._snapshot, apple, date)])
        headings = {"patch": "Patch", "kind": "Kind", "volume_ml": "Volume (mL)"}
        return self._listing(table, table[list(headings)].rename(columns=headings).round(2))

    @checked
    def surfaces(self, *, apple: str) -> Exhibit:
        """Returns the lesions of `apple` in three dimensions inside its skin, scan by scan."""
        find_apple(self._snapshot.apples, apple)
        plan, maps, grid = self._plan, {}, None
        fits = [
            fit for fit in register.fits_of(plan, apple).values() if measure.measurement_of(plan, fit.scan)
        ]
        if not fits:
            raise NothingToShow(f"Apple {apple} has no measured scans yet.")
        for fit in fits:
            labels = measure.labels_of(plan, fit.scan)
            assert labels
            transform = register.transform_in(plan.folder(fit.result), fit.scan.scan_id)
            grid = grid or _cube_around(labels, transform.inverse(), SURFACE_VOXELS, margin=1.15)
            title = f"{fit.scan.scan_date}{' (flagged)' if measure.flags_of(plan, fit.scan) else ''}"
            maps[title] = labels_on(labels, grid, transform)
        caption = f"What was found inside apple {apple}, in scans that are registered to each other."
        return self._exhibit(surfaces_figure(maps), None, caption, flag_notes(ct.measurements(plan, [apple])))

    @property
    def sheets(self) -> int:
        """How many contact sheets the scans fill."""
        return -(-len(self._with_volumes()) // SCANS_PER_SHEET)

    @checked
    def contact_sheet(self, *, sheet: Annotated[int, Field(ge=1)] = 1, only_flagged: bool = False) -> Exhibit:
        """Returns one `sheet` of all scans with their outlines, the doubtful ones first, or `only_flagged`
        ones.
        """
        plan = self._plan
        rows = sorted(
            ((scan, " ".join(measure.flags_of(plan, scan))) for scan in self._with_volumes()),
            key=lambda row: (not row[1], self._is_reliable(row[0]) or not row[1]),
        )
        rows = [row for row in rows if row[1] or not only_flagged]
        rows = rows[(sheet - 1) * SCANS_PER_SHEET : sheet * SCANS_PER_SHEET]
        if not rows:
            raise NothingToShow("There are no such scans to show.")
        data = pd.DataFrame(
            [(scan.apple_id, scan.scan_date, flag) for scan, flag in rows],
            columns=["apple_id", "scan_date", "flag"],
        )
        caption = (
            "Each scan from the front, where a holder shows, and from above, at the height where it has "
            "darkened most. Flagged scans come first, and are marked ⚠. One without outlines is not measured."
        )
        return self._exhibit(
            contact_sheet_figure([self._tile(scan, flag) for scan, flag in rows]), data, caption
        )

    @checked
    def onset(self) -> Exhibit:
        """Returns where browning starts: the darkened share by radius and height, over all fruit."""
        plan, table = self._plan, ct.measurements(self._plan)
        browned = table[table.darkened_ml >= ONSET_ML]
        firsts = browned[browned.reliable].drop_duplicates("apple_id")
        if firsts.empty:
            raise NothingToShow(f"No fruit has a reliable scan with {ONSET_ML} mL or more of darkened flesh.")
        scans = (find_scan(self._snapshot, row.apple_id, row.scan_date) for row in firsts.itertuples())
        results = (measure.step_of(plan, scan).result for scan in scans)
        shares = np.ma.masked_invalid(
            [darkened_by_place_in(plan.folder(result)) for result in results if result]
        )
        heights, radii = ((edges[1:] + edges[:-1]).round(3) / 2 for edges in (HEIGHT_EDGES, RADIUS_EDGES))
        places = pd.MultiIndex.from_product([heights, radii], names=["height", "radius"]).to_frame(
            index=False
        )
        places["darkened_share"] = shares.mean(axis=0).filled(np.nan).ravel()
        places["n_apples"] = shares.count(axis=0).ravel()
        places["unit"] = "fraction"
        caption = (
            "Where browning starts: the mean share of the flesh that had darkened, in the first scan of "
            f"each of {len(firsts)} fruit that shows {ONSET_ML} mL or more. Each fruit is taken along its "
            "own axis."
        )
        notes = flag_notes(firsts, left_out=browned[~browned.reliable])
        return self._exhibit(onset_figure(places), places, caption, notes)

    def _with_volumes(self) -> list[Scan]:
        snapshot = self._snapshot
        return [
            scan
            for scan in snapshot.counted_scans
            if not snapshot.apples[scan.apple_id].excluded
            and self._plan.result(reconstruct.STAGE, scan.scan_id)
        ]

    def _is_reliable(self, scan: Scan) -> bool:
        found = measure.measurement_of(self._plan, scan)
        return bool(found and found.reliable)

    def _tile(self, scan: Scan, flag: str) -> Tile:
        from core.ct.resampling import resample_slice

        plan = self._plan
        stored = plan.result(reconstruct.STAGE, scan.scan_id)
        assert stored
        volume, labels = reconstruct.preview_in(plan.folder(stored)), measure.labels_of(plan, scan)
        found, same = measure.measurement_of(plan, scan), Similarity.identity()
        if labels and found and found.reliable:
            grid = _cube_around(labels, same, TILE_PIXELS, margin=TILE_MARGIN)
        else:
            grid = _cube(Grid.of(volume), same, TILE_PIXELS, margin=1)
        level = TILE_PIXELS // 2
        if labels and (darkened := (labels.stored == DARKENED).sum(axis=(1, 2))).any():
            height_mm = labels.origin_mm[2] + labels.voxel_mm * darkened.argmax()
            level = round((height_mm - grid.origin_mm[2]) / grid.voxel_mm)
        planes = (1, TILE_PIXELS // 2), (0, level)
        greys = np.hstack([resample_slice(volume, same, grid, axis, index) for axis, index in planes])
        black, white = reconstruct.Reconstruct.summary_of(stored).window
        if found:
            black, flesh = found.levels
            white = black + (flesh - black) / FLESH_GREY
        outlined = np.full(greys.shape, OUTSIDE, np.uint8)
        if labels:
            outlined = np.hstack([label_slice(labels, grid, axis, index) for axis, index in planes])
        darkened_ml = f": {found.darkened_ml:.1f} mL" if found and found.darkened_ml is not None else ""
        title, key = f"{scan.apple_id}, {scan.scan_date}{darkened_ml}", (scan.apple_id, str(scan.scan_date))
        return Tile(title, flag, (greys - black) / (white - black or 1), outlined, key)


def _cube_around(labels: Volume, transform: Similarity, side: int, *, margin: float) -> Grid:
    return _cube(Grid.of(cropped(labels)), transform, side, margin=margin)


def _cube(box: Grid, transform: Similarity, side: int, *, margin: float) -> Grid:
    """A grid of `side` voxels each way, about where `transform` takes the middle of `box`."""
    voxel_mm = margin * max(box.shape) * box.voxel_mm / side
    middle = transform.apply(box.index_to_mm.apply((np.array(box.shape[::-1]) - 1) / 2))
    x, y, z = (middle - voxel_mm * (side - 1) / 2).tolist()
    return Grid((side, side, side), voxel_mm, (x, y, z))
