"""Finding out what kind of OpenEnv server an address has."""

from pydantic import ValidationError

from coevo.core import Setup, UserError
from coevo.core.wire import CARD_PATH, Card
from coevo.games.remote.connection import fetch
from coevo.games.remote.foreign import Foreign
from coevo.games.remote.native import Native
from coevo.games.remote.remote import RememberingRemote, Remote
from coevo.games.remote.settings import RemoteSettings
from coevo.games.remote.tools import Mcp, ToolsRemote, tools_of


def connect(**values: object) -> Remote:
    """Fails now, before any model loads, if the server is down or cannot replay a position."""
    settings = RemoteSettings.model_validate(values)
    try:
        card = Card.model_validate(fetch(settings.url, CARD_PATH, settings.timeout))
    except ValidationError:
        return _foreign(settings)
    game = (RememberingRemote if card.remembers else Remote)(settings, Native(card, settings.role))
    game.start(Setup(card.scenarios[0].name, 0, "train"))
    return game


def _foreign(settings: RemoteSettings) -> Remote:
    match fetch(settings.url, "/schema", settings.timeout):
        case {"action": dict(schema)}:
            if tools := tools_of(schema, settings):
                game: Remote = ToolsRemote(settings, Mcp(tools, settings))
            else:
                game = Remote(settings, Foreign(schema, settings))
            game.check_replays()
            return game
    raise UserError(f"env.url: {settings.url} is no OpenEnv server, as it has no /schema")
