"""Reads the C header, as cbindgen lays it out."""

import re
from dataclasses import dataclass, field
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
COMMENT = r"((?:^ *//.*\n)+)"


@dataclass(frozen=True)
class Item:
    """A field, a parameter or a constant. The type of a callback is `callback`, and that of a constant its value."""

    name: str
    type: str
    doc: str = ""


@dataclass(frozen=True)
class Declaration:
    """A struct, an enum or a function."""

    name: str
    doc: str
    items: list[Item] = field(default_factory=list)
    type: str = ""


def prose(comment: str) -> str:
    return " ".join(re.sub(r"^ *//", "", comment, flags=re.MULTILINE).split())


def item(text: str, doc: str = "") -> Item:
    if callback := re.search(r"\(\*(\w+)\)", text):
        return Item(callback[1], "callback", doc)
    kind, name = re.findall(r"(.*?)(\w+)(?:\[\d+\])?$", " ".join(text.split()))[0]
    return Item(name, kind.replace("struct ", "").replace(" *", "*").strip(), doc)


class Header:
    def __init__(self) -> None:
        text = (ROOT / "capi/include/cuewire.h").read_text(encoding="utf-8")

        def find(pattern: str, within: str = text) -> list[tuple[str, ...]]:
            return re.findall(COMMENT + pattern, within, flags=re.MULTILINE)

        self.constants = [Item(name, value, prose(doc)) for doc, name, value in find(r"#define (\w+) (\S+)")]
        self.aliases = {
            name: Declaration(name, prose(doc), type=kind) for doc, kind, name in find(r"typedef (uint\d+_t) (\w+);")
        }
        self.handles = {name: prose(doc) for doc, name in find(r"typedef struct (\w+) \w+;")}
        self.enums = {
            name: Declaration(
                name, prose(doc), [Item(n, value, prose(d)) for d, n, value in find(r" +(\w+) = (-?\d+),", body)], kind
            )
            for doc, name, kind, body in find(r"enum (\w+)\n.*\n +: (\w+)\n.*\n \{\n((?:.*\n)+?)\};")
        }
        self.structs = {
            name: Declaration(name, prose(doc), [item(it, prose(d)) for d, it in find(r" +([^/;][^;]*);", body)])
            for doc, name, body in find(r"typedef struct (\w+) \{\n((?:.*\n)+?)\}")
        }
        self.functions = {
            name: Declaration(
                name,
                prose(doc),
                [item(it) for it in re.split(r",(?![^(]*\))", listed) if it != "void"],
                kind.replace(" *", "*").strip(),
            )
            for doc, kind, name, listed in find(r"(\w[\w ]*[ *])(cuewire_\w+)\(([^;]*)\);")
        }


def pascal(name: str) -> str:
    return "".join(word.capitalize() for word in name.split("_"))


def camel(name: str) -> str:
    return name[:1].lower() + pascal(name)[1:]
