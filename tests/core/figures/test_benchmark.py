from core.figures.benchmark import matrix_figure, shares_figure, stage_figure
from core.figures.learning import curve_figure
from core.learning.evaluation.benchmark import evaluate
from core.learning.evaluation.earliness import ScanMoment
from core.learning.evaluation.paper_results import PAPER_LABEL, paper_benchmark
from core.learning.training.curve import CurvePoint
from core.outcomes import BROWNING
from tests.core.learning.examined import exam

EARLY = "<b>early"
RESULT = evaluate(
    [
        exam([1, 4], [1, 4]),
        exam([1, 4], [1, 1], tested_on=EARLY),
        exam([1, 4], [2, 3], trained_on=EARLY, tested_on=EARLY),
    ]
)


def test_the_matrix_keeps_names_as_text_and_tells_which_cell_was_clicked():
    cells, targets = matrix_figure(RESULT.benchmark, BROWNING, modality="ct").data
    assert (cells.y[1], cells.x[1], cells.z[1]) == ("detection", "&lt;b&gt;early", 1.5)
    assert list(targets.customdata[1]) == ["detection", EARLY] and "2 apples" in cells.text[1]


def test_stages_run_from_early_to_late_with_the_papers_figure_labelled():
    moments = [ScanMoment(EARLY, 3, None, "in week 3"), ScanMoment("detection", 12, 14, "at cutting")]
    figure = stage_figure(RESULT.benchmark, moments, modality="ct", paper=paper_benchmark())
    networks = [(round(line.x[0]), line.y[0]) for line in figure.data if line.name == "network"]
    assert networks == [(3, 1), (14, 0)]
    published = figure.data[-1]
    assert (published.name, list(published.x), list(published.y)) == (PAPER_LABEL, [14], [0.2])


def test_shares_show_their_table():
    assert list(shares_figure(RESULT.shares, BROWNING, modality="ct").data[0].x) == [0.5, 1, 0]


def test_a_long_curve_is_thinned_and_keeps_its_best_point():
    curve = [CurvePoint(step, step, 1.0, 0.1 if step == 1234 else 0.5) for step in range(5000)]
    training, _, kept = curve_figure(curve, steps=5000).data
    assert len(training.x) <= 1000 and kept.x == (1234,)
    assert len(curve_figure([], steps=10).data) == 2
