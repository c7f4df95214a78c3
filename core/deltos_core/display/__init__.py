"""HTML rendering of results, with inline SVG and no scripts or external files.

This package imports the result types for type checking only.
"""

from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import jinja2

_CONTENT_PLACEHOLDER = "\0"


def render_template(template: str, **values: object) -> str:
    """Render templates/`template`.html without styles. All values are HTML-escaped."""
    return _get_environment().get_template(f"{template}.html").render(**values)


def render_fragment(template: str, **values: object) -> str:
    """Render a template with its styles, for a notebook or for embedding in a page."""
    return render_template("fragment", content=render_template(template, **values))


def render_page(template: str, title: str, **values: object) -> str:
    """Render a template as a complete HTML page."""
    return render_template(template, **values).join(render_page_frame(title))


def render_page_frame(title: str) -> tuple[str, str]:
    """Return the HTML that precedes and follows a page's content."""
    header, _, footer = render_template(
        "page", title=title, content=_CONTENT_PLACEHOLDER
    ).rpartition(_CONTENT_PLACEHOLDER)
    return header, footer


def render_styles() -> str:
    """Return the style sheet that every fragment embeds."""
    return _get_environment().get_template("style.css").render()


@cache
def _get_environment() -> jinja2.Environment:
    import jinja2

    from deltos_core.display import curves, highlights, histogram, place_map, trees
    from deltos_core.text import tag_names

    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__name__),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update(
        curves=curves,
        highlights=highlights,
        histogram=histogram,
        place_map=place_map,
        trees=trees,
        relation_names=tag_names.RELATIONS,
    )
    environment.filters["percent"] = lambda fraction, digits=0: f"{fraction:.{digits}%}"
    return environment
