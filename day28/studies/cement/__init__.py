"""The experiments of the TF-XGBoost paper, in its order, and then its future work."""

from day28.studies.cement import comparisons, insight, plants, served
from day28.studies.plan import Experiment

EXPERIMENTS = [
    Experiment(
        "extraction",
        "Feature extraction",
        "TF-XGBoost against XGBoost on the inputs alone, in 10 folds, with paired t-tests.",
        comparisons.extraction,
    ),
    Experiment(
        "attention",
        "Attention",
        "How much each input attends to each other, averaged over the heads, and how that steers the splits.",
        insight.attention,
    ),
    Experiment(
        "meta-learners",
        "Meta-learners",
        "Five learners on the Transformer's features, in 5 folds, each tuned by the same swarm.",
        comparisons.meta_learners,
    ),
    Experiment(
        "timing",
        "Training and inference times",
        "CPU time of each learner on one core, without the Transformer. These figures vary from run to run.",
        comparisons.timing,
    ),
    Experiment(
        "noise",
        "Noise",
        "Normal noise is added to the test rows' inputs. The first table is at 0.5 standard deviations.",
        comparisons.noise,
    ),
    Experiment(
        "missing-inputs",
        "Missing inputs",
        "Inputs of the test rows are hidden at random. The first table has 30% hidden.",
        comparisons.missing_inputs,
    ),
    Experiment(
        "intervals",
        "90% intervals",
        "The paper's quantile XGBoost in 5 folds, beside the calibrated intervals that day28 serves.",
        served.intervals,
    ),
    Experiment(
        "monte-carlo",
        "Other methods",
        "Repeated random splits against gradient boosting, AdaBoost and a 1D CNN, all tuned alike.",
        comparisons.monte_carlo,
    ),
    Experiment(
        "ablation",
        "Ablation",
        "Each part of the method is taken away or replaced, in 10 folds, with the settings unchanged.",
        comparisons.ablation,
    ),
    Experiment(
        "shap",
        "SHAP",
        "Each input's effect on the test samples, through the whole model. It shows association, not cause.",
        insight.shap,
    ),
    Experiment(
        "pca",
        "Principal components",
        "The test samples along the training rows' components, before and after the Transformer.",
        insight.pca,
    ),
    Experiment(
        "stages",
        "Forecasts by stage",
        "The served models on day 0, and again as each early strength arrives.",
        served.stages,
    ),
    Experiment(
        "left-out-plant",
        "A plant left out",
        "Each plant is forecast by models that learned from the other plants alone.",
        plants.left_out_plant,
    ),
    Experiment(
        "fine-tuning",
        "Fine-tuning",
        "Other plants' models are adapted on 20, 50 and 100 samples of each plant. The first table has 20.",
        plants.fine_tuning,
    ),
    Experiment(
        "missing-oxides",
        "Without SO3 or MgO",
        "Models that learned with these oxides forecast samples that lack them. The first table lacks both.",
        plants.missing_oxides,
    ),
]
