"""The templates of pages and notebooks, in which every value is text, with nothing hidden."""

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from coevo.report import characters, terms
from coevo.report.headline import SHOWN
from coevo.report.tables import DASH


def render(template: str, **values: object) -> str:
    templates = Environment(
        loader=PackageLoader("coevo.report", "."),
        autoescape=True,
        finalize=_shown,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.globals |= {"dash": DASH, "shown": SHOWN, "terms": terms, "characters": characters}
    return templates.get_template(template).render(**values)


def _shown(value: object) -> object:
    is_text = isinstance(value, str) and not isinstance(value, Markup)
    return characters.visible(str(value)) if is_text else value
