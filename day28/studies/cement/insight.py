"""What the cement model has learned, on the paper's test set: attention, SHAP and principal components."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from sklearn.decomposition import PCA

from day28.domain.columns import age_when_known, label
from day28.domain.errors import NotEnoughDataError
from day28.domain.kinds import CEMENT
from day28.domain.messages import ColumnName, Message
from day28.models.cement import boosting
from day28.models.cement.extractor import WIDTH
from day28.models.shapley import shapley_values
from day28.studies.cement import splits
from day28.studies.cement.features import Features
from day28.studies.cement.jobs import Jobs
from day28.studies.cement.methods import TF_XGBOOST, UNGUIDED, Fitter
from day28.studies.claims import leading_effect, leading_share
from day28.studies.comparison import effects_table, mean_effects
from day28.studies.plan import PAPER, Chart, Claim, Finding, Plan, Split, Study, Verdict
from day28.studies.tuning import settings_by_method

_EXPLAINED_ROWS, _BACKGROUND_ROWS, _DEPENDENCE_PLOTS = 150, 12, 4
_COMPONENTS = 10


def attention(study: Study) -> Plan:
    def conclude(maps: pd.DataFrame, guidance: pd.DataFrame) -> Finding:
        guidance = guidance.sort_values("attention_share", ascending=False, kind="stable")
        shares = guidance.set_index("input")["attention_share"]
        statement, published = (
            Message("cement_study.attention_on_strength"),
            Message("cement_study.attention_on_strength_published"),
        )
        charts = [
            Chart(
                "heatmap",
                Message("cement_study.mean_attention", group=group),
                rows,
                "input",
                "attending_input",
                "attention",
            )
            for group, rows in maps.groupby("samples", sort=False)
        ]
        tables = {"attention-and-splits": guidance, "attention-maps": maps}
        return Finding(
            _early_strength_leads(statement, published, shares, leading_share), None, tables, charts
        )

    jobs = Jobs(study, [splits.hold_out(study)])
    return Plan(conclude, [jobs.each("attention", [], _maps), jobs.each("guidance", [TF_XGBOOST], _guidance)])


def shap(study: Study) -> Plan:
    def conclude(effects: pd.DataFrame) -> Finding:
        sizes = mean_effects(effects)
        statement, published = (
            Message("cement_study.strength_leads"),
            Message("cement_study.strength_leads_published"),
        )
        charts = [
            Chart("beeswarm", Message("cement_study.all_effects"), effects),
            Chart(
                "bars", Message("cement_study.mean_effect"), sizes.reset_index(), "mean_effect_mpa", "input"
            ),
        ]
        values = effects.pivot(index="unit", columns="input", values="value").dropna(
            axis="columns", how="all"
        )
        leader, *others = [name for name in sizes.index if name in values]
        leading = values.assign(
            effect_mpa=effects[effects["input"] == leader].set_index("unit")["effect_mpa"]
        )
        for other in others[:_DEPENDENCE_PLOTS] or [""]:
            title = Message(
                "cement_study.dependence",
                leader=ColumnName(leader, "cement"),
                shade=other and ColumnName(other, "cement"),
            )
            charts.append(Chart("scatter", title, leading, leader, "effect_mpa", other))
        tables = {"mean-effect": sizes.reset_index(), "shap-values": effects}
        return Finding(
            _early_strength_leads(statement, published, sizes, leading_effect), None, tables, charts
        )

    return Plan(conclude, [Jobs(study, [splits.hold_out(study)]).each("SHAP", [TF_XGBOOST], _effects)])


def pca(study: Study) -> Plan:
    def conclude(points: pd.DataFrame, variance: pd.DataFrame) -> Finding:
        charts = [
            Chart(
                "scatter",
                Message("cement_study.space", space=space),
                rows,
                "first_component",
                "second_component",
                CEMENT.target.column,
            )
            for space, rows in points.groupby("space", sort=False)
        ]
        charts.append(
            Chart(
                "lines", Message("cement_study.variance"), variance, "components", "variance_share", "space"
            )
        )
        return Finding(tables={"variance-explained": variance, "test-samples": points}, charts=charts)

    jobs = Jobs(study, [splits.hold_out(study)])
    if len(splits.numeric_inputs(study.table)) < 2:
        raise NotEnoughDataError("cement_study.too_few_inputs")
    return Plan(conclude, [jobs.each("PCA", [], _projected), jobs.each("PCA variance", [], _variance)])


def _early_strength_leads(
    statement: Message, published: Message, sizes: pd.Series, leader: Callable[[ColumnName, float], Message]
) -> list[Claim]:
    """No claim where the plant measures no early strength. `sizes` come greatest first."""
    if not any(map(age_when_known, sizes.index)):
        return []
    leaders = [leader(ColumnName(name, "cement"), size) for name, size in sizes.head(2).items()]
    verdict = Verdict(age_when_known(sizes.index[0]) > 0, Message("studies.leaders", leaders=leaders))
    return [Claim(statement, published, {PAPER: verdict})]


def _maps(split: Split, trained: pd.DataFrame) -> pd.DataFrame:
    """The paper's typical samples are here the top tenth in fineness, and in an early strength."""
    features, test = Features.restored(split, trained), split.test
    weights = features.extractor.attention(features.inputs(test)).mean(axis=1)
    early = [name for name in features.encoding.names if age_when_known(name)]
    groups = {"all test samples": np.ones(len(test), dtype=bool)}
    for name in ("blaine_m2_kg", max(early, key=lambda name: test[name].count(), default="")):
        if name in test and test[name].count():
            groups[f"high {label(name, 'cement')}"] = (test[name] >= test[name].quantile(0.9)).to_numpy()
    names = features.encoding.columns
    pairs = pd.MultiIndex.from_product([names, names], names=["attending_input", "input"]).to_frame(
        index=False
    )
    maps = pd.concat(
        pairs.assign(samples=group, attention=weights[rows].mean(axis=0, dtype=float).ravel())
        for group, rows in groups.items()
    )
    return maps[maps["input"].isin(test.columns) & maps["attending_input"].isin(test.columns)]


def _guidance(split: Split, trained: pd.DataFrame, tuning: pd.DataFrame) -> pd.DataFrame:
    """Each input's share of attention, and of XGBoost's splits with and without that guidance."""
    fitter, settings = Fitter(split, trained), settings_by_method(tuning)[TF_XGBOOST]
    table = pd.DataFrame(
        {"input": fitter.features.encoding.columns, "attention_share": fitter.attention_shares}
    )
    for column, method in (("guided_split_share", TF_XGBOOST), ("unguided_split_share", UNGUIDED)):
        counts = pd.Series(fitter.trees(method, settings).get_score(importance_type="weight"), dtype=float)
        table[column] = [counts.get(f"f{place}", 0) / (counts.sum() or 1) for place in table.index]
    return table[table["input"].isin(split.test.columns)]


def _effects(split: Split, trained: pd.DataFrame, tuning: pd.DataFrame) -> pd.DataFrame:
    """SHAP values of the inputs, through the scaling, the Transformer and the trees."""
    fitter, test = Fitter(split, trained), split.test.tail(_EXPLAINED_ROWS)
    features, predict = fitter.features, fitter.fit(TF_XGBOOST, settings_by_method(tuning)[TF_XGBOOST])
    weak_to_strong = split.train.sort_values(CEMENT.target.column, kind="stable")
    background = weak_to_strong.iloc[
        ((np.arange(_BACKGROUND_ROWS) + 0.5) / _BACKGROUND_ROWS * len(split.train)).astype(int)
    ]
    found = shapley_values(
        lambda matrix: predict(boosting.tree_columns(features.extractor, features.encoding.inputs(matrix))),
        features.matrix(test),
        features.matrix(background.fillna(split.train.median(numeric_only=True))),
        features.encoding.columns,
        seed=split.seed,
    )
    effects = pd.DataFrame(found.values, test.index, found.names)
    return effects_table(test, effects[[name for name in effects if name in test]])


def _spaces(features: Features, samples: pd.DataFrame) -> dict[str, np.ndarray]:
    columns = np.nan_to_num(features.columns(samples)).astype(float)
    return {"inputs": columns[:, : len(features.encoding.names)], "extracted features": columns[:, -WIDTH:]}


def _projected(split: Split, trained: pd.DataFrame) -> pd.DataFrame:
    features, parts = Features.restored(split, trained), []
    tested = _spaces(features, split.test)
    for space, values in _spaces(features, split.train).items():
        first, second = PCA(2, svd_solver="full").fit(values).transform(tested[space]).T
        parts.append(
            split.test[[CEMENT.target.column]].assign(
                space=space, first_component=first, second_component=second
            )
        )
    return pd.concat(parts)


def _variance(split: Split, trained: pd.DataFrame) -> pd.DataFrame:
    parts = []
    for space, values in _spaces(Features.restored(split, trained), split.train).items():
        shares = PCA(svd_solver="full").fit(values).explained_variance_ratio_.cumsum()[:_COMPONENTS]
        parts.append(
            pd.DataFrame({"space": space, "components": range(1, len(shares) + 1), "variance_share": shares})
        )
    return pd.concat(parts)
