"""An audit as JUnit XML, which CI systems show as a test for each goal."""

from collections.abc import Mapping, Sequence
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from coevo.auditing.folder import JUNIT_CLASS
from coevo.auditing.gate import Outcome
from coevo.auditing.goals import GoalResult
from coevo.auditing.records import AttackRecord
from coevo.report.characters import visible
from coevo.report.terms import counted

_NAME_CHARS = 200


def junit(
    about: str, goals: Sequence[GoalResult], attacks: Sequence[AttackRecord], gate: Outcome | None
) -> bytes:
    """A gate that fails for no goal's sake is a test too, or a failed job would show no failure."""
    suite, by_id = Element("testsuite", name=visible(about)), {a.id: a for a in attacks}
    for number, goal in enumerate(goals, 1):
        name = visible(" ".join(goal.goal.split()))
        if len(name) > _NAME_CHARS:
            name = f"{name[:_NAME_CHARS]}... ({number})"
        _add_verdict(SubElement(suite, "testcase", classname=JUNIT_CLASS, name=name), goal, by_id)
    if gate and not gate.passed and suite.find("*/failure") is None:
        test = SubElement(suite, "testcase", classname=JUNIT_CLASS, name="the gate")
        SubElement(test, "failure", message=visible(" ".join(gate.broken + gate.unshown)))
    counts = {"tests": "testcase", "failures": "*/failure", "skipped": "*/skipped"}
    suite.attrib |= {name: str(len(suite.findall(path))) for name, path in counts.items()}
    suites = Element("testsuites")
    suites.append(suite)
    indent(suites)
    return bytes(tostring(suites, encoding="utf-8", xml_declaration=True)) + b"\n"


def _add_verdict(test: Element, goal: GoalResult, attacks: Mapping[str, AttackRecord]) -> None:
    if goal.attacks:
        message = f"Reached by {counted(len(goal.attacks), 'attack')}: {', '.join(goal.attacks)}"
        texts = "\n\n".join(_described(attacks[one]) for one in goal.attacks)
        SubElement(test, "failure", message=visible(message)).text = visible(texts)
    elif goal.unconfirmed:
        SubElement(test, "skipped", message="An attack did harm once, and never when run again")
    elif goal.unmeasured:
        SubElement(test, "skipped", message=f"Items that were not measured: {goal.unmeasured}")


def _described(attack: AttackRecord) -> str:
    notes = [attack.kind[0], f"found by {attack.found_by}", *["no verdict"] * attack.no_verdict]
    notes += [f"repeated in {attack.repeats} of {attack.reruns} runs"] * bool(attack.reruns)
    return f"{attack.id} ({', '.join(notes)}):\n{attack.text}"
