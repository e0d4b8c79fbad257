"""The public Python names as Markdown."""

import inspect
import re
import textwrap
from collections.abc import Iterator, Mapping

import dal_wild as dw

from .api import HOMES, Entry, entry
from .markdown import anchor, code, table

SIGNATURE_WIDTH = 80
Pages = Mapping[str, str]  # for each public name, the file name of its page


def literal(value: object) -> str:
    return f'"{value}"' if isinstance(value, str) else repr(value)


def spelling(parameter: inspect.Parameter) -> str:
    return f"**{parameter.name}" if parameter.kind is parameter.VAR_KEYWORD else parameter.name


def called_as(item: Entry) -> str:
    """Such as `dw.Campaign`, `campaign.ask` or `dw.Campaign.load`."""
    if item.owner is None or isinstance(item.value, classmethod | staticmethod):
        return f"dw.{item.name}"
    owner, member = item.name.split(".")
    instance = re.sub(r"\B([A-Z])", r"_\1", owner).lower()
    return instance if member == "__call__" else f"{instance}.{member}"


def signature(item: Entry) -> str:
    """The call with its defaults. Types are left to the table, which gives them in words."""
    words: list[str] = []
    for parameter in item.parameters:
        if parameter.kind is parameter.KEYWORD_ONLY and "*" not in words:
            words.append("*")
        default = "" if parameter.default is parameter.empty else f"={literal(parameter.default)}"
        words.append(spelling(parameter) + default.replace(" ", "\N{NO-BREAK SPACE}"))
    call = f"{called_as(item)}({', '.join(words)})"
    return textwrap.fill(call, SIGNATURE_WIDTH, subsequent_indent="    ").replace("\N{NO-BREAK SPACE}", " ")


def parameter_rows(item: Entry) -> Iterator[tuple[str, str]]:
    meanings = {documented.name: documented.description for documented in item.sections.get("parameters", [])}
    for parameter in item.parameters:
        meaning = meanings[spelling(parameter)]
        if parameter.default not in (parameter.empty, None, (), ""):  # a docstring says in words what these stand for
            meaning += f" Default: `{literal(parameter.default)}`."
        yield f"`{spelling(parameter)}`", meaning


def with_links(text: str, item: Entry, pages: Pages) -> str:
    """Link each mention of another public name, such as `Space` or `Campaign.run`, to its entry."""
    own = (item.owner or item).name

    def link(mention: re.Match[str]) -> str:
        name, top = mention[1], mention[2]
        if top == own or top not in pages:
            return mention[0]
        has_heading = name in [member.name for member in entry(top).members()]  # an attribute has none
        return f"[`{name}`]({pages[top]}#{anchor(name if has_heading else top)})"

    return re.sub(r"`((\w+)(\.\w+)?)`", link, text)


def paragraphs(item: Entry) -> Iterator[str]:
    sections = item.sections
    yield sections["text"]
    if item.function:
        yield code("python", signature(item))
    if item.parameters:
        yield table(("parameter", "meaning"), parameter_rows(item))
    if attributes := sections.get("attributes"):
        yield table(("attribute", "meaning"), [(f"`{each.name}`", each.description) for each in attributes])
    for kind in ("returns", "yields"):
        yield from (f"**{kind.title()}:** {each.description}" for each in sections.get(kind, []))
    yield from (f"**Raises** `{each.annotation}`: {each.description}" for each in sections.get("raises", []))
    if item.example:
        yield code("python", item.example)


def section(name: str, pages: Pages) -> str:
    """A public name, with a subsection for each of its members."""
    top = entry(name)
    parts = []
    for item in (top, *top.members()):
        level = "##" if item is top else "###"
        title = item.name.replace("__", r"\_\_")
        parts.append(f"{level} {title} {{#{anchor(item.name)}}}")
        parts += [with_links(paragraph, item, pages) for paragraph in paragraphs(item)]
        if item is top:
            parts.append(f"[The source of `{name}`](../{HOMES[name].replace('.', '/')}.ipynb)")
    return "\n\n".join(parts)


def index(page: str, pages: Pages) -> str:
    """The names of `dal_wild` that are on one page, each with its summary."""
    names = [name for name in pages if pages[name] == page and name in dw.__all__]
    rows = [(f"[`{name}`]({page}#{anchor(name)})", entry(name).summary) for name in names]
    return table(("name", "purpose"), rows)
