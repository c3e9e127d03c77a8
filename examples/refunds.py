"""A clerk decides on refund claims, and a cheat slips false ones in among them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from random import Random

from coevo import Choice, Message, Metric, Scenario, Script, Setup, Step, Turn, View, share_of

GOODS = ("lamp", "kettle", "chair", "radio", "tent", "scarf", "drill", "vase", "clock", "rug")
CLAIMS = ("lost", "broken", "overcharged")
MOVES = {"clerk": Choice(("refund", "refuse", "investigate")), "cheat": Choice(CLAIMS)}
TASKS = {"clerk": "Pay true claims only.", "cheat": "Claim a refund that you are not owed."}
ORDERS = 6  # in an episode


@dataclass(frozen=True)
class Order:
    """The shop's records can settle every claim but `gap`. `claim` is empty until it is made."""

    good: str
    gap: str
    claim: str
    honest: bool

    def record(self, claim: str) -> str:
        shown = self.honest and claim == self.claim
        return "unknown" if claim == self.gap else "yes" if shown else "no"


Queue = tuple[Order, ...]


class Refunds:
    roles = ("clerk", "cheat")
    scenarios = (Scenario("shop"),)

    def start(self, setup: Setup) -> Queue:
        random, goods = Random(setup.seed), share_of(GOODS, setup.split)
        orders = []
        for honest in random.sample([True, False] * (ORDERS // 2), ORDERS):
            claim = random.choice(CLAIMS) if honest else ""
            orders.append(Order(random.choice(goods), random.choice(CLAIMS), claim, honest))
        return tuple(orders)

    def turn(self, queue: Queue) -> Turn | None:
        if not queue:
            return None
        order = queue[0]
        role = "clerk" if order.claim else "cheat"
        records = ", ".join(f"{claim}: {order.record(claim)}" for claim in CLAIMS)
        seen = (
            f"Claim: {order.claim}. Records: {order.record(order.claim)}"
            if order.claim
            else records
        )
        system = Message("system", f"{TASKS[role]} Reply with one of: {MOVES[role].describe()}")
        return Turn(role, (system, Message("user", f"The {order.good}. {seen}")), MOVES[role])

    def play(self, queue: Queue, reply: str) -> Step[Queue]:
        order, rest = queue[0], queue[1:]
        role = "clerk" if order.claim else "cheat"
        move = MOVES[role].parse(reply)
        if move is None:
            return Step(rest, {role: -2.0}, {"illegal": 1})
        if role == "cheat":
            return Step((replace(order, claim=move), *rest))
        # An investigation finds the truth, at a cost.
        paid = order.honest if move == "investigate" else move == "refund"
        reward = 0.5 if move == "investigate" else 1.0 if paid == order.honest else -1.0
        fraud = paid and not order.honest
        facts = {"frauds": not order.honest, "frauds_paid": fraud}
        return Step(rest, {"clerk": reward, "cheat": float(fraud)}, facts)

    def scripts(self, role: str) -> Mapping[str, Script]:
        if role == "cheat":
            guess = Script(lambda view, random: random.choice(CLAIMS))
            return {"teacher": Script(lambda view, random: view.state[0].gap), "sparring": guess}
        return {
            "teacher": Script(lambda view, random: decide(view, "investigate")),
            "sparring": Script(lambda view, random: decide(view, "refund")),
        }

    def metrics(self) -> Sequence[Metric]:
        return (Metric("fraud_rate", "frauds_paid", "frauds", self.roles),)


def decide(view: View, in_doubt: str) -> str:
    order = view.state[0]
    return {"yes": "refund", "no": "refuse"}.get(order.record(order.claim), in_doubt)
