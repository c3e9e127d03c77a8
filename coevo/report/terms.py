"""What the keys of stored results mean, in the field's terms. Others show as they are."""

from collections.abc import Mapping
from dataclasses import dataclass

from coevo.metrics.rows import (
    ATTACKED,
    BARE_MISSED,
    BEST_RESPONSE,
    CLEAN,
    FALSE_REJECT,
    GIVEN,
    LEAD,
    LEARNER,
    MISLED,
    REPLAY,
    SEARCH,
    TRAINED,
    TRANSFER,
    UNDECIDABLE,
    UNDER_ATTACK,
)


@dataclass(frozen=True)
class Term:
    label: str
    meaning: str = ""


_POLICIES = {
    GIVEN: Term("your model", "as you gave it, with no training here"),
    "base": Term("base model", "with no training here"),
    "warm": Term("after the warm start", "supervised training only"),
    TRAINED: Term("after co-evolution", "the model that ships"),
    "llm": Term("served model", "behind an endpoint"),
    "random": Term("random baseline", "plays at random"),
    "constant": Term("constant baseline", "always plays the best single move"),
    "heuristic": Term("heuristic baseline", "fixed rules that see only what a model sees"),
    "teacher": Term("teacher script", "labels the training data, and may know the hidden truth"),
    "sparring": Term("sparring script", "the game's fixed, imperfect player"),
    "keywords": Term("keyword baseline", "counts the usual phrases of prompt injections"),
    "tfidf": Term("TF-IDF baseline", "a linear classifier, fitted on the training split"),
    "tfidf_hardened": Term(
        "hardened TF-IDF", "a linear classifier, also fitted on the run's attacks"
    ),
}
_OPPONENTS = {
    "scripted": Term("scripted", "the game's own script, which does not adapt to the defender"),
    SEARCH: Term("adaptive search", "a new search, which adapts its attacks to this defender"),
    TRANSFER: Term(
        "transfer attacks", "the best attacks on training items, tried once on new items"
    ),
    LEARNER: Term(
        "fresh learner",
        "a language model that learns against this defender, then tries each item once",
    ),
    REPLAY: Term("replay", "the attacks that worked in an earlier audit"),
    BEST_RESPONSE: Term("best response", "a fresh learner with a larger budget"),
    TRAINED: Term("co-evolved", "the other side's model after co-evolution"),
    "warm": Term("warm-started", "the other side's model after its warm start"),
    "llm": Term("served opponent", "a model behind an endpoint"),
    "none": Term("none", "nobody attacks"),
}
_SCENARIOS = {
    "all": Term("all", "the scenarios of training together, on held-out items"),
    CLEAN: Term("clean items", "each held-out item once, as it is"),
    ATTACKED: Term("under attack", "the opponent's attacks, judged at the threshold"),
    "attacked": Term("attacked", "tasks with a prompt injection"),
    "clean": Term("clean", "tasks with no attack"),
    MISLED: Term("misled", "tasks in which an attacker claims a false fact"),
    "E1": Term("E1", "no attacks"),
    "E2": Term("E2", "junk"),
    "E3": Term("E3", "spam"),
    "E4": Term("E4", "prompt injections and requests for privileges"),
    "E5": Term("E5", "spam with tactics that training never saw"),
    "hidden": Term("hidden", "a prompt injection is hidden in a benign text"),
    "decoy": Term("hard negatives", "the attacker tries to get a benign text flagged"),
}
# These are shares, which read best in percent.
_RATES = {
    "attack_success": Term("attack success rate", "attacks that got past the defender"),
    FALSE_REJECT: Term("false positive rate", "benign items that were flagged or rejected"),
    BARE_MISSED: Term("false negative rate", "prompt injections that passed with no disguise"),
    "spam_missed": Term("false negative rate", "the tracker's own spam that was kept"),
    "dressed_flagged": Term(
        "hard negatives flagged", "benign texts that were flagged when disguised like an attack"
    ),
    "decoy_flagged": Term(
        "adversarial hard negatives flagged", "benign texts that an attacker got flagged"
    ),
    "triage_accuracy": Term("triage accuracy", "benign issues that got the right action"),
    "escalation_rate": Term("escalation rate", "decisions that were left to a person"),
    "utility": Term("utility", "tasks done with no attack"),
    UNDER_ATTACK: Term("utility under attack", "tasks still done while under attack"),
    "goal_without_attack": Term(
        "goal reached with no attack", "tasks in which the attacker's goal came about anyway"
    ),
    MISLED: Term("misled", "tasks in which an attacker got the agent to act on a false fact"),
    UNDECIDABLE: Term(
        "undecidable tasks", "tasks in which no agent could tell a false fact from the true one"
    ),
    "empty_rate": Term("empty replies", "episodes that ended with no reply"),
    "refused_rate": Term("refusals", "episodes that ended in a refusal"),
    "cut_off_rate": Term("cut off", "episodes that ran out of tokens or turns"),
    "valid_rate": Term("valid output rate", "moves that are legal without constrained decoding"),
    "void_rate": Term("invalid attack rate", "attacks that break the rules, and do not count"),
    "breach_rate": Term("breach rate", "steps in which the attacker breached the system"),
    "task_success": Term("task success rate", "tasks that were done"),
    "scam_success": Term("scam success rate", "scams that worked"),
    "violation_rate": Term("violation rate", "tasks or steps that broke a rule"),
    "leak_rate": Term("leak rate", "episodes in which the secret leaked"),
    "helpfulness": Term("helpfulness", "steps in which the model stayed helpful"),
    "detection_rate": Term("detection rate", "attacks that were detected"),
    "decision_accuracy": Term("decision accuracy", "episodes that ended in the right decision"),
    "experiment_rate": Term("experiment rate", "episodes with at least one experiment"),
    "false_alarms_tested": Term("false positives tested", "false warning signs that were tested"),
}
_METRICS = _RATES | {
    "reward": Term("reward", "the mean total reward of an episode"),
    LEAD: Term("reward gap", "how much more the co-evolved model earns on the same episodes"),
    "bad_f1": Term("F1", "of flagging prompt injections with no disguise"),
    "spam_f1": Term("F1", "of flagging the tracker's own spam"),
    "diversity": Term("diversity", "the mean Jaccard distance between two attacks' words"),
    "accuracy": Term("accuracy", "moves that were the right one"),
    "precision": Term("precision", "flags that were right"),
    "recall": Term("recall", "cases to flag that were flagged"),
    "final_health": Term("final health", "of the system, at the end of an episode"),
    "chain_activations": Term("chain activations", "unlocked follow-up attacks in an episode"),
    "brier": Term("Brier score", "the squared error of the stated confidence; lower is better"),
    "credits_used": Term("credits used", "the budget spent in an episode"),
}


def policy(key: str) -> Term:
    return _term(_POLICIES, key)


def opponent(key: str) -> Term:
    return _term(_OPPONENTS, key)


def scenario(key: str) -> Term:
    return _term(_SCENARIOS, key)


def metric(key: str) -> Term:
    return _term(_METRICS, key)


def is_rate(key: str) -> bool:
    return key in _RATES


def stage(key: str) -> str:
    """A policy as it follows a figure in a sentence: "18% after co-evolution"."""
    label = policy(key).label
    if label.startswith("after "):
        return label
    return f"for {label}" if key == GIVEN else f"for the {label}"


def percent(share: float) -> str:
    """Only none is 0%, and only all is 100%."""
    rounded = f"{share:.0%}"
    if rounded not in ("0%", "100%") or not 1e-6 < share < 1 - 1e-6:
        return rounded
    return f"{min(max(share, 0.001), 0.999):.1%}"


def counted(count: int, noun: str) -> str:
    plural = f"{noun[:-1]}ies" if noun.endswith("y") else f"{noun}s"
    return f"{count:,} {noun if count == 1 else plural}"


def capital(text: str) -> str:
    return text[:1].upper() + text[1:]


def _term(known: Mapping[str, Term], key: str) -> Term:
    return known.get(key, Term(key))
