"""The commands and their options as Markdown, from the parser.

argparse has no public way to list a parser's options, so this reads its underscored attributes.
"""

import re
from argparse import Action, ArgumentParser, _AppendAction, _HelpAction, _SubParsersAction
from collections.abc import Collection, Iterator

from dal_wild.cli.main import build_parser

from .markdown import anchor, code, table

# In help texts: a quotation, a flag, NAME=VALUE, a file's name, or a file's ending.
LITERAL = re.compile(r""""([^"]+)"|\B'([^']+)'\B|(\B--[a-z-]+|\S+=[^\s;)]+|[\w-]*\.[a-z]{3,}\b)""")


def parsers() -> dict[str, ArgumentParser]:
    [commands] = [action for action in build_parser()._actions if isinstance(action, _SubParsersAction)]
    return dict(commands.choices)


def groups(parser: ArgumentParser) -> dict[str, list[Action]]:
    """A command's arguments, without `--help`, under the titles of their groups."""
    return {
        str(group.title): [action for action in group._group_actions if not isinstance(action, _HelpAction)]
        for group in parser._action_groups
    }


def words_of(action: Action) -> list[str]:
    """An argument as it is typed, such as `table`, `--quiet` or `--space FILE`."""
    if not action.option_strings:
        return [action.dest]
    value = [] if action.nargs == 0 else [str(action.metavar or action.dest.upper())]
    return [action.option_strings[0], *value]


def usage(parser: ArgumentParser) -> str:
    """The command with its positional arguments and required flags. argparse's own differs between Pythons."""
    parts = [parser.prog]
    for action in parser._actions:
        if action.required:
            parts += words_of(action)
        elif not action.option_strings:
            parts.append(f"[{action.dest}]")
    for group in parser._mutually_exclusive_groups:
        if group.required:
            parts.append(f"({' | '.join(' '.join(words_of(action)) for action in group._group_actions)})")
    if any(action.option_strings for actions in groups(parser).values() for action in actions):
        parts.append("[options]")
    return " ".join(parts)


def row(action: Action) -> tuple[str, str]:
    notes = [LITERAL.sub(lambda found: f"`{found[found.lastindex or 0]}`", action.help or "")]
    if isinstance(action, _AppendAction) and action.nargs is None:
        notes.append("may be repeated")
    if others := action.option_strings[1:]:
        notes.append("also " + " or ".join(f"`{flag}`" for flag in others))
    return " ".join(f"`{word}`" for word in words_of(action)), "; ".join(notes)


def paragraphs(parser: ArgumentParser, shared: Collection[str]) -> Iterator[str]:
    yield str(parser.description)
    yield code("default", usage(parser))
    by_title = groups(parser)
    own = [action for title, actions in by_title.items() if title not in shared for action in actions]
    if own:
        yield table(("argument", "meaning"), map(row, own))
    for title in by_title:
        if title in shared:
            flags = ", ".join(f"`{action.option_strings[0]}`" for action in by_title[title])
            yield f"It takes the options for [{title}](#{anchor(title)}): {flags}."
    if parser.epilog:
        yield parser.epilog


def section(command: str, shared: Collection[str]) -> str:
    """One command. The groups of options with the titles `shared` have their own sections, and are only named."""
    return "\n\n".join([f"## {command}", *paragraphs(parsers()[command], shared)])


def shared_options(title: str) -> str:
    """The table of a group of options that several commands take."""
    found = [groups(parser).get(title) for parser in parsers().values()]
    [only] = {table(("option", "meaning"), map(row, actions)) for actions in found if actions}
    return only


def index() -> str:
    rows = [(f"[`{name}`](#{name})", str(parser.description)) for name, parser in parsers().items()]
    return table(("command", "purpose"), rows)
