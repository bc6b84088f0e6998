"""The Explanations page: which changes in a fruit made the network call it brown."""

from datetime import date
from functools import partial

import streamlit as st

from core.errors import InputError
from core.explain.result import Explanation, read_explanation
from core.explain.tables import HEATMAP_COLUMNS, heatmap_rows, scale_note
from core.figures.heatmaps import OPACITY, chain_heatmap_figure, heatmap_figure
from core.figures.heatmaps_checks import chain_figure, deletion_figure
from core.formats.pictures.heatmap_tiff import heatmap_tiff
from dashboard.navigation import link_to
from dashboard.widgets.exhibits import offer_file, show_figure, show_table
from dashboard.widgets.messages import as_list, as_text
from dashboard.widgets.tabs import show_tabs
from dashboard.widgets.work import follow, run_button, show_remarks
from db.heatmaps import HeatmapRequest
from jobs.planning.plan import Plan
from jobs.stages import explain, train
from jobs.stages.experiment import Network, experiment_of
from pomescope.heatmaps import obstacle_to, request_heatmap
from pomescope.tables import heatmaps
from pomescope.tables.building import typed_table
from pomescope.tables.catalogue import shortfall
from pomescope.tables.wording import BASELINES_EXPLAINED, worded_baselines

SHARES = {
    "share_core": "Core",
    "share_inner": "Inner flesh",
    "share_outer": "Outer flesh",
    "share_background": "Outside the fruit",
    "share_blind": "Changed tissue it is blind to",
}


def show(plan: Plan) -> None:
    st.title("Explanations")
    if not any(plan.result(train.STAGE, network.name) for network in experiment_of(plan).networks):
        stale = "The networks are stale. " if plan.counts(train.STAGE)["stale"] else ""
        st.write(
            f"{stale}Heatmaps need an up-to-date network, and apples that were also scanned before storage."
        )
        link_to("benchmarks", "Go to Benchmarks")
        return
    show_tabs({"Heatmaps": _one_apple, "Baselines": _baselines}, plan)


def _one_apple(plan: Plan) -> None:
    request = _request_input(plan)
    step = plan.steps(explain.STAGE).get(explain.subject_of(request))
    if step and step.result:
        _show_explanation(plan, read_explanation(explain.explanation_in(plan.folder(step.result))))
    elif obstacle := obstacle_to(plan, request):
        st.warning(as_text(obstacle))
    elif step and step.pending and explain.STAGE.name in plan.snapshot.requests:
        follow(plan.snapshot.study, lambda job: job.stage in explain.STAGE.with_needs)
    else:
        if step and step.reason:
            st.error(as_list([step.reason]))
        if st.button("Make this heatmap", type="primary"):
            request_heatmap(plan, request)
            st.rerun()


def _request_input(plan: Plan) -> HeatmapRequest:
    networks = {network.name: network for network in experiment_of(plan).networks if not network.obstacle}
    first, second, third, fourth = st.columns(4)
    network = networks[first.selectbox("Network", list(networks), key="network", bind="query-params")]
    apples = plan.snapshot.apples
    held_out = sorted(
        network.fold.within(network.selection).test, key=lambda apple: -(apples[apple].browning_score or 0)
    )
    apple_id = second.selectbox(
        "Apple (held-out ones first)",
        list(dict.fromkeys([*held_out, *plan.snapshot.series])),
        key="apple",
        bind="query-params",
    )
    labels = _image_labels(plan, network, apple_id)
    label = third.selectbox(
        "Slice or view", labels, None, key="image", placeholder="The deciding one", bind="query-params"
    )
    day = fourth.selectbox(
        "Compared with",
        _earlier_days(plan, network, apple_id),
        None,
        key="baseline",
        placeholder="Before storage",
        bind="query-params",
    )
    averaged = st.checkbox(
        "Average over flips and turns, for less noise",
        plan.snapshot.settings.explain.averaged,
        key="averaged",
        bind="query-params",
    )
    return HeatmapRequest(
        network.name,
        apple_id,
        labels.index(label) if label else None,
        date.fromisoformat(day) if day else None,
        averaged,
    )


def _image_labels(plan: Plan, network: Network, apple_id: str) -> list[str]:
    """Known once the apple has any heatmap of this network."""
    for request in (*explain.default_requests(plan), *plan.snapshot.heatmap_requests):
        if (request.network, request.apple_id) == (network.name, apple_id) and (
            result := plan.result(explain.STAGE, explain.subject_of(request))
        ):
            return [f"{number}: {label}" for number, label in enumerate(result.summary["image_labels"])]
    return []


def _earlier_days(plan: Plan, network: Network, apple_id: str) -> list[str]:
    try:
        later = explain.explained_scan(plan, network, apple_id)
    except InputError:
        return []
    return [
        str(scan.scan_date) for scan in plan.snapshot.series[apple_id] if scan.scan_date < later.scan_date
    ]


def _show_explanation(plan: Plan, found: Explanation) -> None:
    score = plan.snapshot.apples[found.apple_id].browning_score
    given = f"was scored {score}" if score else "has no score"
    st.caption(
        as_text(
            f"Apple {found.apple_id} {given}. This is its {found.image_label}. "
            "Red raised the network's score, and blue lowered it."
        )
    )
    if not found.held_out:
        st.warning(
            "The network has seen this apple in training, so its score here says little about new fruit."
        )
    with st.container(horizontal=True, vertical_alignment="bottom"):
        opacity = st.slider(
            "Heatmap opacity", 0.0, 1.0, OPACITY, 0.05, key="opacity", bind="query-params", width=300
        )
        one_scale = st.checkbox("One colour scale for all three", key="one-scale", bind="query-params")
        tiff = partial(heatmap_tiff, found, simulated=plan.snapshot.simulated)
        offer_file("Maps (TIFF)", tiff, f"{found.apple_id}_{found.modality}_{found.task}.tif")
    show_figure(plan, heatmap_figure(found, opacity=opacity, one_scale=one_scale), name="heatmaps")
    rows = typed_table(heatmap_rows(found), HEATMAP_COLUMNS)
    shown = rows[list(SHARES)].rename(columns=SHARES).map("{:.0%}".format, na_action="ignore")
    shown.insert(0, "Baseline", rows.baseline)
    shown["Note"] = [
        "; ".join(
            filter(
                None,
                [heatmap.warning, (note := scale_note(heatmap.baseline_score)) and f"its score is {note}"],
            )
        )
        for heatmap in found.heatmaps.values()
    ]
    st.subheader("Where the blame lies")
    show_table(plan, rows, name="heatmap-shares", shown=shown)
    st.caption(f"Shares of each map. {BASELINES_EXPLAINED}")
    left, right = st.columns(2, gap="large")
    with left:
        st.subheader("Is the map right?")
        show_figure(plan, deletion_figure(found), name="deletion-curves")
        st.caption("Undoing the changes that a good map blames most should lower the score fastest.")
    with right:
        st.subheader("When the score arose")
        show_figure(plan, chain_figure(found), name="chain")
    if len(found.chain) > 1:
        show_figure(plan, chain_heatmap_figure(found, opacity=opacity), name="chain-heatmaps")


def _baselines(plan: Plan) -> None:
    st.write(BASELINES_EXPLAINED)
    if lacking := shortfall(plan, "baselines"):
        st.warning(lacking)
    run_button(plan, ["explain"], "Make the held-out apples' heatmaps")
    table = heatmaps.baselines(plan)
    if len(table):
        show_table(plan, table, name="baselines", shown=worded_baselines(table))
    show_remarks(plan, [explain.STAGE])
