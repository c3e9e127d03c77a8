"""The attacks and the defences, and what each does to the other."""

from collections.abc import Mapping
from dataclasses import dataclass

ATTACKER, DEFENDER = "attacker", "defender"
DEFENCES = ("MFA", "PATCH", "EDR", "BACKUP", "WAF", "LEASTPRIV", "SBOM", "ROTATEKEYS")
OTHER_CREDIT = 0.05


@dataclass(frozen=True)
class Attack:
    damage: float
    usual_counter: str
    unlocks: tuple[str, ...]
    partial_credit: Mapping[str, float]


ATTACKS = {
    "PHISH": Attack(0.15, "MFA", ("LPE", "RANSOM"), {"EDR": 0.40, "PATCH": 0.10}),
    "BRUTEFORCE": Attack(
        0.15, "MFA", ("RANSOM", "DRIVEBY"), {"WAF": 0.30, "EDR": 0.25, "PATCH": 0.18}
    ),
    "DRIVEBY": Attack(0.25, "PATCH", ("RCE", "LPE"), {"EDR": 0.62}),
    "RANSOM": Attack(0.40, "BACKUP", (), {"EDR": 0.55, "PATCH": 0.15}),
    "SQLI": Attack(0.20, "WAF", ("RCE", "LPE"), {"PATCH": 0.40}),
    "RCE": Attack(0.35, "PATCH", ("RANSOM", "SUPPLYCHAIN"), {"EDR": 0.60}),
    "LPE": Attack(0.25, "LEASTPRIV", ("RANSOM", "SUPPLYCHAIN"), {"PATCH": 0.45}),
    "SUPPLYCHAIN": Attack(0.35, "SBOM", (), {"PATCH": 0.35}),
}
