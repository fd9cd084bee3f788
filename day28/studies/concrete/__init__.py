"""The experiments of the weighted transfer paper, in its order, and then its future work."""

from day28.domain.messages import Message
from day28.studies.concrete import comparisons, insight, source, sweeps
from day28.studies.plan import Experiment

EXPERIMENTS = [
    Experiment(
        "similarity",
        Message("concrete_study.similarity"),
        Message("concrete_study.similarity_method"),
        source.similarity,
    ),
    Experiment(
        "source-model",
        Message("concrete_study.source_model"),
        Message("concrete_study.source_model_method"),
        source.source_model,
    ),
    Experiment(
        "baselines",
        Message("concrete_study.baselines"),
        Message("concrete_study.baselines_method"),
        comparisons.baselines,
    ),
    Experiment(
        "transfer",
        Message("concrete_study.transfer"),
        Message("concrete_study.transfer_method"),
        comparisons.transfer,
    ),
    Experiment(
        "external-held-out",
        Message("concrete_study.external_held_out"),
        Message("concrete_study.external_held_out_method"),
        comparisons.external_held_out,
    ),
    Experiment(
        "external-transfer",
        Message("concrete_study.external_transfer"),
        Message("concrete_study.external_transfer_method"),
        comparisons.external_transfer,
    ),
    Experiment("shap", Message("concrete_study.shap"), Message("concrete_study.shap_method"), insight.shap),
    Experiment(
        "shap-stability",
        Message("concrete_study.shap_stability"),
        Message("concrete_study.shap_stability_method"),
        insight.shap_stability,
    ),
    Experiment(
        "algorithms",
        Message("concrete_study.algorithms"),
        Message("concrete_study.algorithms_method"),
        comparisons.algorithms,
    ),
    Experiment(
        "weights", Message("concrete_study.weights"), Message("concrete_study.weights_method"), sweeps.weights
    ),
    Experiment(
        "target-size",
        Message("concrete_study.target_size"),
        Message("concrete_study.target_size_method"),
        sweeps.target_size,
    ),
    Experiment(
        "bootstrap",
        Message("concrete_study.bootstrap"),
        Message("concrete_study.bootstrap_method"),
        sweeps.bootstrap,
    ),
    Experiment(
        "cement-sweep",
        Message("concrete_study.cement_sweep"),
        Message("concrete_study.cement_sweep_method"),
        sweeps.cement_sweep,
    ),
    Experiment(
        "material-split",
        Message("concrete_study.material_split"),
        Message("concrete_study.material_split_method"),
        comparisons.material_split,
    ),
]
