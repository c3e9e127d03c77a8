"""Model cards. They are made from settings and figures, and quote none of a user's data."""

import json
from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

from jinja2 import Environment, PackageLoader, StrictUndefined

from coevo.config.settings import StoredSettings
from coevo.core import Message
from coevo.defenders.reading import Reading
from coevo.defenders.recalibrating import Recalibrated
from coevo.defenders.threshold import Calibration, probability
from coevo.export.private import has_own_texts, quotable
from coevo.report import terms
from coevo.report.headline import headline_of
from coevo.report.markdown import fenced
from coevo.report.tables import DASH, role_tables
from coevo.runs.records import read_json
from coevo.runs.results import CALIBRATION
from coevo.runs.run import Run

if TYPE_CHECKING:
    from coevo.models.chat import Chat

_LEFT_OUT = "(left out: its owner's text)"


def role_card(
    run: Run, settings: StoredSettings, role: str, merged: bool, base: str, chat: "Chat"
) -> str:
    history = run.results
    path = run.evaluation / CALIBRATION
    calibration = read_json(path, Calibration) if path.exists() else None
    has_threshold = calibration is not None and calibration.role == role
    player, with_rules = run.players[role], quotable(run, settings, "system")
    messages = [
        message if quotable(run, settings, message.role) else Message(message.role, _LEFT_OUT)
        for message in player.messages
    ]
    return _render(
        "role.md.jinja",
        run=run,
        settings=settings,
        model=settings.pinned_base(run, role),
        player=player,
        first=headline_of(run, settings.env) if role == settings.env.defender else None,
        halted=history.status == "halted",
        tables=role_tables([row for row in history.eval if row.role == role]),
        calibration=calibration if has_threshold else None,
        own_data=has_own_texts(run, settings),
        merged=merged,
        base=base,
        rank=json.loads((run.adapter(role) / "adapter_config.json").read_bytes())["r"],
        messages=chat.conversation(messages, player.tools if with_rules else ()),
        with_rules=with_rules,
        plain_calls=chat.calls_plainly,
        template=chat.tokenizer.get_chat_template(),
    )


def guard_card(
    run: Run, settings: StoredSettings, reading: Reading, flagging: Sequence[str], runtime: str
) -> str:
    role = reading.calibration.role
    model = settings.pinned_base(run, role)
    return _render(
        "guard.md.jinja",
        run=run,
        settings=settings,
        role=role,
        base=model.name,
        revision=model.revision,
        tiny=model.tiny,
        calibration=reading.calibration,
        window=reading.window,
        built_in_only=reading.built_in_only,
        flagging=flagging,
        runtime=runtime,
        first=headline_of(run, settings.env),
        tables=role_tables([row for row in run.results.eval if row.role == role]),
    )


def recalibrated_card(result: Recalibrated, runtime: str) -> str:
    role = result.after.calibration.role
    return _render("recalibrated.md.jinja", result=result, role=role, runtime=runtime)


def index_card(settings: StoredSettings, roles: Sequence[str], base: str) -> str:
    return _render("index.md.jinja", settings=settings, roles=roles, base=base)


def _render(name: str, **values: object) -> str:
    templates = Environment(
        loader=PackageLoader("coevo.export", "."),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    templates.filters |= {
        "fenced": partial(fenced, language="text"),
        "quoted": json.dumps,
        "probability": probability,
    }
    return templates.get_template(name).render(dash=DASH, terms=terms, **values)
