"""The experiments of the weighted transfer paper, in its order, and then its future work."""

from day28.studies.concrete import comparisons, insight, source, sweeps
from day28.studies.plan import Experiment

EXPERIMENTS = [
    Experiment(
        "similarity", "Domain similarity", "How the target's mixes lie among the source's.", source.similarity
    ),
    Experiment(
        "source-model",
        "The source model",
        "The paper's LightGBM on the source alone, in repeated rounds of five folds.",
        source.source_model,
    ),
    Experiment(
        "baselines",
        "The target alone",
        "A random forest and XGBoost, tuned on each split's validation rows and refitted on its 80%.",
        comparisons.baselines,
    ),
    Experiment(
        "transfer",
        "The transfer model",
        "Weighted transfer over repeated 60/20/20 splits, with and without the source-only components.",
        comparisons.transfer,
    ),
    Experiment(
        "external-held-out",
        "The external set, held out",
        "Models of the target forecast every external result, with no fitting on any.",
        comparisons.external_held_out,
    ),
    Experiment(
        "external-transfer",
        "The external set, transferred to",
        "The external set takes the target's place, and is split in the same ways.",
        comparisons.external_transfer,
    ),
    Experiment(
        "shap",
        "Importance and SHAP",
        "Each model's gain and SHAP values on the first split. They show association, not cause.",
        insight.shap,
    ),
    Experiment(
        "shap-stability",
        "Stability of SHAP",
        "The transfer model is refitted on one split with ten seeds, and explains its test rows.",
        insight.shap_stability,
    ),
    Experiment(
        "algorithms",
        "Other algorithms",
        "Other learners on the same weighted rows, tuned on the source and stopped early on the target.",
        comparisons.algorithms,
    ),
    Experiment(
        "weights",
        "The weights β and γ",
        "A target row weighs β + γ × error / greatest error, and a source row 1.",
        sweeps.weights,
    ),
    Experiment(
        "target-size",
        "The target's size",
        "The model knows 80% of so many samples. Every size meets the same test rows.",
        sweeps.target_size,
    ),
    Experiment(
        "bootstrap",
        "The bootstrap multiplier",
        "The target's training rows are drawn to so many times their number.",
        sweeps.bootstrap,
    ),
    Experiment(
        "cement-sweep",
        "More cement",
        "Cement and water rise together at a ratio of 0.45. These are forecasts, not measurements.",
        sweeps.cement_sweep,
    ),
    Experiment(
        "material-split",
        "Splits guided by the material",
        "Mixes are ranked by the new material, and each third is held out in turn.",
        comparisons.material_split,
    ),
]
