"""The experiments of the TF-XGBoost paper, in its order, and then its future work."""

from day28.domain.messages import Message
from day28.studies.cement import comparisons, insight, plants, served
from day28.studies.plan import Experiment

EXPERIMENTS = [
    Experiment(
        "extraction",
        Message("cement_study.extraction"),
        Message("cement_study.extraction_method"),
        comparisons.extraction,
    ),
    Experiment(
        "attention",
        Message("cement_study.attention"),
        Message("cement_study.attention_method"),
        insight.attention,
    ),
    Experiment(
        "meta-learners",
        Message("cement_study.meta_learners"),
        Message("cement_study.meta_learners_method"),
        comparisons.meta_learners,
    ),
    Experiment(
        "timing", Message("cement_study.timing"), Message("cement_study.timing_method"), comparisons.timing
    ),
    Experiment(
        "noise", Message("cement_study.noise"), Message("cement_study.noise_method"), comparisons.noise
    ),
    Experiment(
        "missing-inputs",
        Message("cement_study.missing_inputs"),
        Message("cement_study.missing_inputs_method"),
        comparisons.missing_inputs,
    ),
    Experiment(
        "intervals",
        Message("cement_study.intervals"),
        Message("cement_study.intervals_method"),
        served.intervals,
    ),
    Experiment(
        "monte-carlo",
        Message("cement_study.monte_carlo"),
        Message("cement_study.monte_carlo_method"),
        comparisons.monte_carlo,
    ),
    Experiment(
        "ablation",
        Message("cement_study.ablation"),
        Message("cement_study.ablation_method"),
        comparisons.ablation,
    ),
    Experiment("shap", Message("cement_study.shap"), Message("cement_study.shap_method"), insight.shap),
    Experiment("pca", Message("cement_study.pca"), Message("cement_study.pca_method"), insight.pca),
    Experiment(
        "stages", Message("cement_study.stages"), Message("cement_study.stages_method"), served.stages
    ),
    Experiment(
        "left-out-plant",
        Message("cement_study.left_out_plant"),
        Message("cement_study.left_out_plant_method"),
        plants.left_out_plant,
    ),
    Experiment(
        "fine-tuning",
        Message("cement_study.fine_tuning"),
        Message("cement_study.fine_tuning_method"),
        plants.fine_tuning,
    ),
    Experiment(
        "missing-oxides",
        Message("cement_study.missing_oxides"),
        Message("cement_study.missing_oxides_method"),
        plants.missing_oxides,
    ),
]
