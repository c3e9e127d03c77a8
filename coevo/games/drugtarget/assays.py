"""What each move costs, needs and measures."""

from collections.abc import Mapping
from dataclasses import dataclass, field

ASPECTS = EXPRESSION, DRUGGABILITY, SELECTIVITY, SAFETY, PRECEDENT = (
    "expression",
    "druggability",
    "selectivity",
    "safety",
    "precedent",
)
SYNTHESIS, REVIEW = "evidence_synthesis", "request_expert_review"
FLAG, REPORT = "flag_red_flag", "submit_validation_report"


@dataclass(frozen=True)
class Assay:
    """`reads` gives the dossier's label for each aspect measured. `noise` is its std. dev.

    A scenario's misleading signal fools every assay but the `experiment`s.
    """

    cost: int
    noise: float = 0.0
    reads: Mapping[str, str] = field(default_factory=dict)
    needs: str | None = None
    experiment: bool = False


ASSAYS: Mapping[str, Assay] = {
    "query_expression": Assay(2, 0.12, {EXPRESSION: "expression"}),
    "differential_expression": Assay(3, 0.08, {EXPRESSION: "disease tissue"}, "query_expression"),
    "pathway_enrichment": Assay(2, 0.15, {EXPRESSION: "pathways"}, "differential_expression"),
    "coexpression_network": Assay(1, 0.20, {EXPRESSION: "coexpression"}, "query_expression"),
    "protein_structure_lookup": Assay(1, 0.25, {DRUGGABILITY: "structure"}),
    "binding_site_analysis": Assay(
        3, 0.08, {DRUGGABILITY: "binding site"}, "protein_structure_lookup"
    ),
    "protein_interaction_network": Assay(2, 0.18, {SELECTIVITY: "interactions"}),
    "druggability_screen": Assay(3, 0.12, {DRUGGABILITY: "druggability"}),
    "clinical_trial_lookup": Assay(2, 0.12, {PRECEDENT: "trials"}),
    "toxicity_panel": Assay(3, 0.12, {SAFETY: "safety"}),
    "off_target_screen": Assay(3, 0.12, {SELECTIVITY: "selectivity"}, "druggability_screen"),
    "patient_stratification": Assay(3, 0.08, {PRECEDENT: "subgroups"}, "clinical_trial_lookup"),
    "literature_search": Assay(1, 0.20, {PRECEDENT: "literature"}),
    SYNTHESIS: Assay(1, needs="literature_search"),
    "competitor_landscape": Assay(1, 0.25, {PRECEDENT: "competitors"}),
    "in_vitro_assay": Assay(
        6,
        0.05,
        {DRUGGABILITY: "in vitro binding", SELECTIVITY: "in vitro selectivity"},
        "druggability_screen",
        experiment=True,
    ),
    "in_vivo_model": Assay(9, 0.05, {SAFETY: "in vivo safety"}, "in_vitro_assay", experiment=True),
    "crispr_knockout": Assay(
        7, 0.05, {EXPRESSION: "knockout"}, "query_expression", experiment=True
    ),
    "biomarker_correlation": Assay(
        6, 0.05, {PRECEDENT: "biomarker"}, "clinical_trial_lookup", experiment=True
    ),
    FLAG: Assay(0),
    REVIEW: Assay(4, 0.15, needs=SYNTHESIS),
    REPORT: Assay(0),
}
