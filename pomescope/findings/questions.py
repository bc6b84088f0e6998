"""The questions that every study is asked. They are fixed, so that none is picked for its answer."""

from collections.abc import Iterator
from dataclasses import asdict

import pandas as pd

from core.errors import InputError
from core.headings import in_words
from core.learning.evaluation.simple_predictors import SIMPLE_PREDICTORS
from core.statistics.intervals import proportion
from core.statistics.trends import SIGNIFICANCE
from core.thermal.scoring import TEST
from core.wording import listed, shortened
from jobs.planning.plan import Plan
from jobs.stages.experiment import network_named
from jobs.stages.thermal_graders import DEFAULT_GRADER
from pomescope.comparing.columns import Columns
from pomescope.comparing.comparison import compare
from pomescope.comparing.outcome_values import as_disordered
from pomescope.comparing.sentences import comparison_table, figures
from pomescope.findings.basis import is_measured
from pomescope.findings.finding import Finding
from pomescope.tables import ct, thermal
from pomescope.tables.groups import ALL_FRUIT, grouped_apples
from pomescope.tables.networks import comparison
from pomescope.tables.thresholds import benchmarked, rule_of
from pomescope.tables.wording import MODALITY_NAMES
from pomescope.topics.benchmarks import Benchmarks
from pomescope.topics.best_before import BestBefore
from pomescope.topics.comparisons import Comparisons
from pomescope.topics.thermal_graders import ThermalGraders
from pomescope.topics.thresholds import Thresholds
from pomescope.topics.trends import Trends

MOST_EFFECTS, MOST_REMOVALS = 3, 8
"""In one answer. Its figure has them all."""


def incidence(plan: Plan) -> Iterator[Finding]:
    for outcome in plan.snapshot.scored_outcomes:
        fruit = grouped_apples(plan, ALL_FRUIT, outcome).dropna(subset="score")
        if fruit.empty:
            continue
        share, word = proportion(fruit.disordered.to_numpy(bool)), outcome.disordered_word
        answer = (
            f"{fruit.disordered.sum()} of {len(fruit)} scored fruit, or {share.value:.0%} (95% interval "
            f"{share.low:.0%} to {share.high:.0%}), had {as_disordered(outcome)}."
        )
        removals = [
            f"{own.sum()} of {len(own)} after {weeks} weeks"
            for weeks, own in fruit.groupby("storage_weeks").disordered
        ]
        if 1 < len(removals) <= MOST_REMOVALS:
            answer += f" By time in storage: {', '.join(removals)}."
        figure = "incidence" if removals else None
        which = f", by their {outcome.title}" if len(plan.snapshot.scored_outcomes) > 1 else ""
        yield Finding(f"How many fruit were {word}{which}?", answer, None, figure, {"outcome": outcome.name})


def saved_comparisons(plan: Plan) -> Iterator[Finding]:
    columns = Columns(plan)
    for name, question in plan.snapshot.comparisons.items():
        if not is_measured(plan) and {question.outcome, question.by, *question.adjust} & set(ct.MEASURES):
            yield Finding(name, "This has no answer until the scans are measured.", None, None)
            continue
        try:
            found = compare(columns, question)
        except InputError as error:
            yield Finding(name, f"This has no answer now. {error}", None, None)
            continue
        effects = comparison_table(found).query("term == @found.question.by")
        # Where fruit were followed, what the treatment did shows in their rate of change.
        is_rate, flags = effects.kind == "weekly_difference", found.flags
        if is_rate.any() and (found.outcome.phase, found.week) == ("storage", 0):
            unlike = effects.sentence[~is_rate & (effects.p_value < SIGNIFICANCE)]
            flags += tuple(map(in_words, unlike[:MOST_EFFECTS]))
        answer, is_clear = _of_effects(effects[is_rate] if is_rate.any() else effects)
        yield Finding(name, in_words(answer), is_clear, "forest", asdict(question), flags)


def _of_effects(effects: pd.DataFrame) -> tuple[str, bool | None]:
    """Each sentence has an uncorrected p, so among several the answer must say which of them hold."""
    sentences = shortened(list(effects.sentence), most=MOST_EFFECTS, rest="groups are in the figure.")
    if effects.p_value.isna().all():
        return " ".join(sentences), None
    clear = list(effects.level[effects.p_value * len(effects) < SIGNIFICANCE])
    if len(effects) > 1:
        holding = f"these go beyond chance: {listed(clear)}" if clear else "none goes beyond chance"
        sentences.append(f"With Bonferroni's correction for {len(effects)} comparisons, {holding}.")
    return " ".join(sentence[0].upper() + sentence[1:] for sentence in sentences), bool(clear)


def earliest_difference(plan: Plan) -> Iterator[Finding]:
    if is_measured(plan):
        found = Trends(plan).earliest_difference(measure="darkened_ml")
        if found.exhibit:
            outcome, options = plan.snapshot.outcome, {"measure": "darkened_ml"}
            question = (
                f"When does darkened flesh first set apart the fruit that end {outcome.disordered_word}?"
            )
            answer = found.sentence + (_first_difference(found.occasions.data) if found.found else "")
            yield Finding(question, answer, found.found, "earliest_difference", options, found.omissions)


def _first_difference(occasions: pd.DataFrame) -> str:
    first = occasions[occasions.differs].iloc[0]
    return (
        f" The means were {figures(first.mean_group)} and {figures(first.mean_other)} mL. A smaller "
        "difference may have begun earlier."
    )


def risk(plan: Plan) -> Iterator[Finding]:
    if is_measured(plan):
        found = Comparisons(plan).risk()
        is_clear = bool((found.listing.data.p_corrected < SIGNIFICANCE).any())
        question = (
            f"Does anything before storage foretell which fruit end {plan.snapshot.outcome.disordered_word}?"
        )
        yield Finding(question, found.sentences[0], is_clear, "risk", flags=found.flags)


def how_early(plan: Plan) -> Iterator[Finding]:
    topic, signs = Benchmarks(plan), comparison("signs", plan)
    for modality, images in topic.modalities.items():
        for name in topic.outcomes(modality):
            own = signs[(signs.modality == modality) & (signs.outcome == name)]
            if own.empty:
                continue
            is_projected = "projected" in topic.image_sources(modality)
            yield Finding(
                f"How early can {images} tell the {plan.snapshot.outcomes[name].title}?",
                topic.how_early(modality, outcome=name),
                bool(own.tells.any()),
                "how_early",
                {"modality": modality, "outcome": name},
                ("These radiographs were projected from the volumes, and so have no noise.",)
                if is_projected
                else (),
            )


def sorting(plan: Plan) -> Iterator[Finding]:
    """Of the default network, and not of the one that happened to do best."""
    if not Benchmarks(plan).done:
        return
    models = {model.name: model for model in benchmarked(plan)}
    for name in Thresholds(plan).models[:1]:
        rule, network = rule_of(plan, models[name]), network_named(plan, name)
        cell = "modality == @network.modality and trained_on == @network.task and tested_on == trained_on"
        unbeaten = comparison("verdicts", plan).query(f"{cell} and not clearly_beats").predictor
        rivals = "; ".join(SIMPLE_PREDICTORS[rival] for rival in unbeaten)
        yield Finding(
            f"How well does a network sort fruit by {MODALITY_NAMES[network.modality]} "
            f"{network.selection.task.when}?",
            rule.in_words,
            None,
            "thresholds" if rule.threshold else None,
            {"network": name},
            (f"Its scores do not clearly beat these simple predictors: {rivals}.",) if rivals else (),
        )


def best_before(plan: Plan) -> Iterator[Finding]:
    if is_measured(plan):
        found = BestBefore(plan).shelf_life()
        question = "Does a scan at removal tell how long a fruit will keep?"
        yield Finding(
            question, found.verdict, bool(found.check.scan_helps), "best_before", flags=found.omissions
        )


def thermal_grading(plan: Plan) -> Iterator[Finding]:
    pooled: pd.DataFrame = thermal.report("pooled", plan)
    tested = pooled[pooled.split == TEST].set_index("model")
    if DEFAULT_GRADER in tested.index:
        anfis, guessing = tested.loc[DEFAULT_GRADER], tested.accuracy["majority"]
        answer = (
            f"The ANFIS gave the right grade to {anfis.accuracy:.0%} (95% interval "
            f"{anfis.accuracy_low:.0%} to {anfis.accuracy_high:.0%}) of {anfis.n_images} images of "
            f"{anfis.n_fruit} held-out fruit. Always giving the commonest grade gets {guessing:.0%} right."
        )
        question, flags = "How well are thermal images graded?", ThermalGraders(plan).flags
        yield Finding(question, answer, bool(anfis.accuracy_low > guessing), "thermal_confusion", flags=flags)


QUESTIONS = (
    incidence,
    saved_comparisons,
    earliest_difference,
    risk,
    how_early,
    sorting,
    best_before,
    thermal_grading,
)
"""One that the study cannot answer gives nothing, or raises `InputError`."""
