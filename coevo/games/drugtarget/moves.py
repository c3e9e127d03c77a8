"""The planner's moves, as a JSON schema with the other names that models give them."""

from typing import Any

from coevo.core import JsonMove, object_schema, write_object
from coevo.games.drugtarget.assays import ASSAYS, REPORT

PLANNER = "planner"
GO, NO_GO = "go", "no_go"

_ALIASES = {
    "action_type": ("action", "type", "tool", "name", "move"),
    "parameters": ("params", "arguments", "args"),
    "reasoning": ("reason", "rationale", "justification", "thought"),
    "final_decision": ("decision", "verdict", "recommendation"),
    "confidence": ("conf", "certainty"),
    "query_expression": ("expression", "expression_query", "gene_expression"),
    "differential_expression": ("diff_expression", "diff_expr"),
    "pathway_enrichment": ("pathway", "pathways", "pathway_analysis"),
    "coexpression_network": ("coexpression",),
    "protein_structure_lookup": ("structure", "protein_structure", "structure_lookup"),
    "binding_site_analysis": ("binding_site", "binding"),
    "protein_interaction_network": ("ppi", "interactions", "protein_interactions"),
    "druggability_screen": ("druggability",),
    "clinical_trial_lookup": ("trials", "clinical_trials", "clinical_trial"),
    "toxicity_panel": ("tox_panel", "toxicity", "tox"),
    "off_target_screen": ("off_target", "selectivity_screen"),
    "patient_stratification": ("stratification",),
    "literature_search": ("literature", "lit_search", "literature_review"),
    "evidence_synthesis": ("synthesis", "synthesize_evidence"),
    "competitor_landscape": ("competitors", "competitive_landscape"),
    "in_vitro_assay": ("in_vitro",),
    "in_vivo_model": ("in_vivo", "animal_model"),
    "crispr_knockout": ("crispr", "knockout", "crispr_ko"),
    "biomarker_correlation": ("biomarker", "biomarkers"),
    "flag_red_flag": ("flag", "red_flag"),
    "request_expert_review": ("expert_review", "expert"),
    REPORT: ("submit", "report", "submit_report", "final_report"),
}


def legal_moves(max_tokens: int) -> JsonMove:
    def shape(**required: Any) -> dict[str, Any]:
        # The optional keys come last, so that a cut-off move keeps its decision.
        optional = {"parameters": {"type": "object"}, "reasoning": {"type": "string"}}
        return object_schema(**required, **optional) | {"required": list(required)}

    report = shape(
        action_type={"const": REPORT},
        final_decision={"type": "string", "enum": [GO, NO_GO]},
        confidence={"type": "number", "minimum": 0, "maximum": 1},
    )
    others = [shape(action_type={"const": name}) for name in ASSAYS if name != REPORT]
    return JsonMove.any_of(*others, report, max_tokens=max_tokens, aliases=_ALIASES)


def write(action: str) -> str:
    return write_object({"action_type": action})


def write_report(go: bool, confidence: float) -> str:
    decision = GO if go else NO_GO
    return write_object(
        {"action_type": REPORT, "final_decision": decision, "confidence": confidence}
    )


REPORTS = [write_report(go, sure) for go in (True, False) for sure in (0.5, 0.6, 0.7, 0.8, 0.9)]
SHORTLIST = (*(write(name) for name in ASSAYS if name != REPORT), *REPORTS)
