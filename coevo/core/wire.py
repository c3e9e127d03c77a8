"""What a served game tells its clients, beyond what OpenEnv itself defines."""

from pydantic import BaseModel

from coevo.core.game import Metric, Scenario
from coevo.core.moves import Legal
from coevo.core.position import Calling, Message

CARD_PATH = "/coevo"
EVERY_ROLE = "all"


class Card(BaseModel):
    """A game, as `CARD_PATH` describes it. `seat` is the role that a client plays by default."""

    name: str
    seat: str
    scripts: dict[str, tuple[str, ...]]
    scenarios: tuple[Scenario, ...]
    metrics: tuple[Metric, ...]
    remembers: bool


class TurnObservation(BaseModel):
    """An observation: the turn, if there is one, and all that happened since the client's move.

    `advice` is each script's move, for a client that asked at reset. It may show hidden truth.
    """

    role: str | None = None
    messages: tuple[Calling | Message, ...] = ()
    legal: Legal | None = None
    shortlist: tuple[str, ...] = ()
    weight: float = 1.0
    rewards: dict[str, float] = {}
    facts: dict[str, float] = {}
    advice: dict[str, str] = {}
    memory: tuple[str, ...] = ()
