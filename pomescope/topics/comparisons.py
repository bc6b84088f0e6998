"""The trial's questions: what treatments did, what foretold the disorder, and how large a trial to run."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Annotated

import pandas as pd
from pydantic import Field, FiniteFloat

from core.figures.forest import forest_figure, power_figure
from core.headings import MEASURES, in_words
from core.statistics.intervals import TAIL
from db.comparisons import Question, TrialPhase
from pomescope.arguments import checked, several
from pomescope.comparing.columns import DATE_COLUMNS, Columns
from pomescope.comparing.comparison import compare
from pomescope.comparing.factors import FEWEST_IN_A_GROUP, MOST_COMPARED, MOST_SETTINGS, names_groups
from pomescope.comparing.next_season import TrialAim, next_season
from pomescope.comparing.outcome_values import INCIDENCE, PHASE_NAMES
from pomescope.comparing.risk import TOGETHER, risk_factors
from pomescope.comparing.sentences import comparison_table, figures, methods, p_in_words
from pomescope.tables.dictionary import entry_for
from pomescope.tables.groups import in_order
from pomescope.tables.observations import with_unit
from pomescope.topics.topic import Exhibit, Listing, Topic


@dataclass(frozen=True)
class Answer:
    sentences: tuple[str, ...]
    flags: tuple[str, ...]
    """What may make the sentences mislead. They go wherever those do."""
    exhibit: Exhibit
    listing: Listing
    methods: str


class Comparisons(Topic):
    @property
    def saved(self) -> dict[str, Question]:
        """The questions that are saved for the report, by name."""
        return dict(self._snapshot.comparisons)

    def outcomes(self) -> list[str]:
        """Returns incidence, the scores, observations and measurements, and the numbers of the sheet."""
        columns = self._columns
        measured = [name for name in MEASURES if columns.measurements[name].notna().any()]
        amounts = [
            name
            for name, cells in columns.sheet.items()
            if cells.nunique() > MOST_SETTINGS
            and not (columns.is_amount(name) or names_groups(name, set(cells)))
            and pd.to_numeric(cells, errors="coerce").notna().any()
        ]
        return [
            *([INCIDENCE] if columns.scored else []),
            *columns.scored,
            *columns.observed,
            *measured,
            *amounts,
        ]

    def scores(self) -> list[str]:
        """Returns the scores that any apple has, each of which has an incidence."""
        return self._columns.scored

    def is_dated(self, outcome: str) -> bool:
        """Returns whether the `outcome` is a measurement or an observation."""
        return self._columns.is_dated(outcome)

    def gives_odds(self, outcome: str) -> bool:
        """Returns whether the `outcome` is incidence or a score in steps."""
        scale = self._snapshot.outcomes.get(outcome)
        return bool(scale.levels) if scale else outcome == INCIDENCE

    def groupings(self) -> dict[str, list[str]]:
        """Returns the columns of the sheet that can be compared by, each with its groups.

        Likely treatments come first: the user's own columns, and of those the ones with fewest groups.
        """
        found = {}
        for name, cells in self._columns.sheet.items():
            sizes = cells.value_counts()
            groups = in_order(sizes.index[sizes >= FEWEST_IN_A_GROUP])
            if (
                len(groups) > 1
                and len(sizes) <= min(MOST_COMPARED, len(cells) / 2)
                and name not in DATE_COLUMNS
            ):
                found[name] = groups
        return dict(sorted(found.items(), key=lambda item: (item[0] not in self._columns.own, len(item[1]))))

    def group_counts(self) -> pd.DataFrame:
        """Returns the fruit, and how many were disordered, in each group of the columns that have few."""
        columns, scale = self._columns, self._snapshot.outcome
        scores, rows = columns.scores(scale.name), []
        for name, groups in self.groupings().items():
            cells = columns.sheet[name]
            for group in in_order(set(cells)) if len(groups) <= MOST_SETTINGS else []:
                own = scores.reindex(cells.index[cells == group])
                share = f"{scale.is_disordered(own.dropna()).sum()} of {own.count()}" if own.count() else None
                rows.append((in_words(name), group, len(own), share))
        return pd.DataFrame(rows, columns=["Column", "Group", "Fruit", f"Scored {scale.disordered_word}"])

    def columns(self) -> list[str]:
        """Returns the columns of the sheet that vary, which can be adjusted for or name the treated unit."""
        return [name for name, cells in self._columns.sheet.items() if cells.nunique() > 1]

    def answer(self, question: Question) -> Answer:
        """Returns the answer to a `question`, which holds the arguments of `Study.compare`."""
        found = compare(self._columns, question)
        table, outcome = comparison_table(found), found.outcome
        unit = f" ({outcome.unit})" if outcome.unit else ""
        when = (
            f" at week {found.week:.3g} of {PHASE_NAMES[str(outcome.phase)]}"
            if found.week is not None
            else ""
        )
        axes = {
            "odds_ratio": f"Odds ratio of {outcome.event}" if outcome.scale else "",
            "difference": f"Difference in {in_words(outcome.name)}{when}{unit}",
            "weekly_difference": f"Difference in its weekly change{unit}",
        }
        labels = table.term.map(in_words) + ": " + table.level + (" against " + table.reference).fillna("")
        main = table.term == found.question.by
        rows = table.assign(axis=table.kind.map(axes), label=labels, main=main, flagged=bool(found.flags))
        caption = (
            f"Comparison of {in_words(str(found.question))}, in {table.n_apples[0]} fruit. Bars are 95% "
            "intervals, and the dotted line is no effect."
        )
        caption += "" if main.all() else " Adjustments are grey."
        caption += " Markers are open, as the result has a flag." if found.flags else ""
        worded = pd.DataFrame(
            {"Comparison": labels, "Measure": rows.axis, **_worded(table), "p": _p(table.p_value)}
        )
        return Answer(
            tuple(map(in_words, table.sentence[main])),
            found.flags,
            self._exhibit(
                forest_figure(rows, ratios=bool(outcome.scale)), table, caption, map(in_words, found.notes)
            ),
            self._listing(table, worded),
            in_words(methods(found)),
        )

    @checked
    def forest(
        self,
        *,
        outcome: str = INCIDENCE,
        by: str,
        adjust: Sequence[str] | str = (),
        within: str | None = None,
        reference: str | None = None,
        score: str | None = None,
        phase: TrialPhase | None = None,
        at_week: float | None = None,
        unreliable: bool = False,
    ) -> Exhibit:
        """Returns the forest plot of what `Study.compare` gives for the same `outcome`, `by`, `adjust`,
        `within`, `reference`, `score`, `phase`, `at_week` and `unreliable`.
        """
        question = Question(
            outcome,
            by,
            adjust=several(adjust),
            within=within,
            reference=reference,
            score=score,
            phase=phase,
            at_week=at_week,
            unreliable=unreliable,
        )
        answer = self.answer(question)
        return replace(answer.exhibit, omissions=(*answer.flags, *answer.exhibit.omissions))

    @checked
    def risk(
        self,
        *,
        measure: Sequence[str] | str = (),
        adjust: Sequence[str] | str = (),
        within: str | None = None,
        score: str | None = None,
    ) -> Answer:
        """Returns what `Study.risk` finds for the same `measure`, `adjust`, `within` and `score`."""
        found = risk_factors(
            self._columns, measure=several(measure), adjust=several(adjust), within=within, score=score
        )
        table = found.table
        single = table[table.measure != TOGETHER]
        rows = single.assign(
            axis="Odds ratio for one standard deviation more",
            label=single.measure.map(in_words),
            main=single.p_corrected < 2 * TAIL,
            flagged=single.flag.notna(),
        )
        caption = (
            "Risk before storage. Bars are 95% intervals. Measures that could be chance, once corrected for "
            "their number, are grey."
        )
        worded = {
            "Measure": table.measure.map(self._with_unit),
            "Standard deviation": table.per.map(figures, na_action="ignore"),
            **_worded(table, "Odds ratio"),
            "Corrected p": _p(table.p_corrected),
            "AUC": [f"{row.auc:.2f} ({row.auc_low:.2f} to {row.auc_high:.2f})" for row in table.itertuples()],
            "Fruit": table.n_apples,
        }
        return Answer(
            (in_words(table.sentence.iloc[-1]), *map(_risk_in_words, rows.sentence[rows.main])),
            tuple(f"{in_words(row.measure)}: {row.flag}" for row in rows[rows.flagged].itertuples()),
            self._exhibit(
                forest_figure(rows, ratios=True),
                table.assign(kind="odds_ratio"),
                caption,
                map(in_words, found.notes),
            ),
            self._listing(table, pd.DataFrame(worded)),
            found.methods,
        )

    @checked
    def risk_forest(
        self,
        *,
        measure: Sequence[str] | str = (),
        adjust: Sequence[str] | str = (),
        within: str | None = None,
        score: str | None = None,
    ) -> Exhibit:
        """Returns the forest plot of `risk` for the same `measure`, `adjust`, `within` and `score`."""
        answer = self.risk(measure=measure, adjust=adjust, within=within, score=score)
        return replace(answer.exhibit, omissions=(*answer.flags, *answer.exhibit.omissions))

    def power_curve(self, question: Question, aim: TrialAim) -> Exhibit:
        """Returns what trials of several sizes would show of a `question`. The caption answers the `aim`."""
        found = next_season(compare(self._columns, question), aim)
        return self._exhibit(power_figure(found.table), found.table, in_words(found.sentence), found.notes)

    @checked
    def next_trial(
        self,
        *,
        outcome: str = INCIDENCE,
        by: str,
        difference: FiniteFloat | None = None,
        margin: Annotated[FiniteFloat, Field(gt=0)] | None = None,
        chance: Annotated[float, Field(ge=0.5, lt=1)] = 0.8,
        rate: bool = False,
        per_unit: Annotated[int, Field(ge=1, le=100_000)] | None = None,
        adjust: Sequence[str] | str = (),
        within: str | None = None,
        reference: str | None = None,
        score: str | None = None,
        phase: TrialPhase | None = None,
        at_week: FiniteFloat | None = None,
    ) -> Exhibit:
        """Returns the curve of what `Study.power` gives for the same `outcome`, `by`, `difference`, `margin`,
        `chance`, `rate`, `per_unit`, `adjust`, `within`, `reference`, `score`, `phase` and `at_week`.
        """
        question = Question(
            outcome,
            by,
            adjust=several(adjust),
            within=within,
            reference=reference,
            score=score,
            phase=phase,
            at_week=at_week,
        )
        return self.power_curve(question, TrialAim(difference, margin, chance, rate, per_unit))

    def _with_unit(self, measure: str) -> str:
        unit = self._columns.observed.get(measure) or entry_for("measurements", measure).unit
        return with_unit(in_words(measure), unit)

    @cached_property
    def _columns(self) -> Columns:
        return Columns(self._plan)


def _risk_in_words(sentence: str) -> str:
    """A volume's unit is in its column's name, and must stay when that goes."""
    return in_words(re.sub(r"more (\w+_ml)\b", r"mL more \1", sentence))


def _worded(table: pd.DataFrame, name: str = "Estimate") -> dict[str, pd.Series]:
    value, low, high = (
        table[each].map(figures, na_action="ignore").astype("str") for each in ("estimate", "low", "high")
    )
    return {name: value, "95% interval": low + " to " + high}


def _p(p_values: pd.Series) -> pd.Series:
    return p_values.map(lambda p_value: p_in_words(p_value).lstrip("p= "), na_action="ignore")
