"""Writes the C# package's generated files from the C header. Every function that is not written by hand gets a
method. With --check it only fails if the files differ."""

import html
import re
import sys
from dataclasses import dataclass, field

from header import ROOT, Declaration, Header, Item, camel, pascal

FOLDER = ROOT / "bindings/csharp/Cuewire"
HEADER = Header()
NUMBERS = {
    "bool": "bool",
    "float": "float",
    "double": "double",
    "size_t": "int",
    "int32_t": "int",
    "uint8_t": "byte",
    "uint16_t": "int",
    "uint32_t": "int",
    "uint64_t": "ulong",
}
NATIVE_NUMBERS = {**NUMBERS, "bool": "byte", "size_t": "nuint", "uint16_t": "ushort", "char": "byte", "void": "void"}
# Those that are written by hand with the layout that C has.
PLAIN = {"CuewireVector": "Vector3", "CuewirePose": "Pose", "CuewirePlay": "Play", "CuewireEmitter": "Emitter"}
RENAMED = {"CuewirePost": "PostOptions", "CuewireScope": "ScopeKind"}
PREFIXES = {
    "CuewireAudience": "CUEWIRE_TO_",
    "CuewireAxes": "CUEWIRE_AXES_",
    "CuewireCombine": "CUEWIRE_COMBINE_",
    "CuewireOutgoingKind": "CUEWIRE_OUTGOING_",
    "CuewireRetry": "CUEWIRE_RETRY_",
    "CuewireScope": "CUEWIRE_SCOPE_",
    "CuewireTransportEventKind": "CUEWIRE_TRANSPORT_",
}
# Each class, with what destroys its handle.
CLASSES = {
    "CuewireBankBuilder": "cuewire_bank_builder_destroy",
    "CuewireBank": "cuewire_bank_destroy",
    "CuewireEngine": "cuewire_engine_destroy",
    "CuewireLiveSource": "cuewire_end_live",
    "CuewireMailbox": "cuewire_mailbox_destroy",
    "CuewireOscServer": "cuewire_osc_destroy",
    "CuewireRenderer": "cuewire_renderer_destroy",
    "CuewireReplay": "cuewire_replay_destroy",
}
# The library must never call into managed code, so these are left out, with every function that takes one.
CALLBACKS = {"CuewireApplicant", "CuewireClientPost", "CuewireEffect", "CuewireFileSource", "CuewireTransport"}
CALLBACKS |= {"CuewireAdmission", "CuewireValidator", "CuewireWaker", "callback", "void"}
# What the header says in C's terms.
REWORDINGS = [
    (r"`(\w+)`, which may be null, gets", "It returns"),
    (r"(?<=\. )[^.]* may be null[^.]*\. ?", ""),
    (r", and its other pointers may be null|, which is copied at once|, for the server's admission hook", ""),
    (r" and the effects in `config`|, and ignores `config`| A null config is all defaults\.|, a `transport`", ""),
    (r"`count` (?=interleaved)", ""),
    (r"up to `budget` emitters", "as many emitters as there is room for, and returns their number: those"),
    (r"this header", "this package"),
    (r"CUEWIRE_BAR", "`Engine.Bar`"),
    (r"CUEWIRE_KEY_BYTES( long)?", "32 bytes"),
    (r"([Dd])estroy (it|the handle)", r"\1ispose of it"),
    (r"(gives?|or|;) nothing", r"\1 null"),
]
UNITS = "/// <remarks>Times are in seconds and distances in metres, unless a name says otherwise.</remarks>"
MAY_GIVE_NOTHING = {"bank_event", "bank_language", "gains", "music_position", "next_notice", "output", "playhead"}
MAY_BE_NULL = {"bank_builder_create base", "replay_open bank", "set_owner peer"}
MAY_BE_LEFT_OUT = {"config", "distance_from", "fade", "base"}


def bare(kind: str) -> str:
    return re.sub(r"const ?|\*", "", kind)


def public(kind: str) -> str:
    if kind == "const char*":
        return "string"
    return {**NUMBERS, **PLAIN, **RENAMED}.get(bare(kind), bare(kind).removeprefix("Cuewire"))


def native(kind: str, is_parameter: bool = False) -> str:
    name, stars = bare(kind), "*" * kind.count("*")
    if name in CALLBACKS:
        return "IntPtr"
    if name in HEADER.handles:
        return "NativeHandle" if is_parameter and stars == "*" and name in CLASSES else "IntPtr" + stars[1:]
    if name in HEADER.structs and name not in PLAIN:
        return f"Native.{name}{stars}"
    return NATIVE_NUMBERS.get(name, public(name)) + stars


def constant(word: str) -> str:
    """The C# for a constant that a comment names, with its prefix or without."""
    for name, members in enum_members():
        for member, it in members:
            if it.name == word or it.name.endswith("_" + word):
                return f"`{public(name)}.{member}`"
    return word


def summary(doc: str) -> str:
    for pattern, replacement in REWORDINGS:
        doc = re.sub(pattern, replacement, doc)
    text = re.sub(r"\b[A-Z][A-Z_]{3,}\b", lambda it: constant(it[0]), html.escape(doc.strip(), quote=False))
    text = re.sub(
        r"`cuewire_(engine|replay|bank_builder)_(\w+)`", lambda it: f"`{pascal(it[1])}.{pascal(it[2])}`", text
    )
    # JSON keeps its own spelling.
    text = re.sub(r"`(?:cuewire_)?([a-z_]+)`", lambda it: it[0] if "JSON" in doc else f"`{pascal(it[1])}`", text)
    return "/// <summary>" + re.sub(r"`([^`]*)`", r"<c>\1</c>", text) + "</summary>"


def block(head: list[str], body: list[str]) -> list[str]:
    return [*head, "{", *(f"    {line}".rstrip() for line in "\n".join(body).strip().split("\n")), "}", ""]


def to_native(kind: str, value: str) -> str:
    if kind == "const char*":
        return f"scratch.Text({value})"
    if bare(kind) in HEADER.structs and bare(kind) not in PLAIN:
        return f"{value}.ToNative(scratch)"
    return {"bool": f"Native.Flag({value})", "size_t": f"(nuint){value}"}.get(bare(kind), value)


def from_native(kind: str, value: str) -> str:
    if kind == "const char*":
        return f"Utf8.Read({value})"
    if bare(kind) in CLASSES or (bare(kind) in HEADER.structs and bare(kind) not in PLAIN):
        return f"new {public(kind)}({value})"
    return {"bool": f"{value} != 0", "size_t": f"(int){value}"}.get(kind, value)


def is_count(items: list[Item], index: int) -> bool:
    """Whether it is the length of the array before it."""
    return (
        0 < index < len(items)
        and items[index].type == "size_t"
        and items[index - 1].type.endswith("*")
        and (bare(items[index - 1].type) not in HEADER.handles)
    )


def enum_members() -> list[tuple[str, list[tuple[str, Item]]]]:
    """Notices come first, since a comment's JOINED is one."""
    listed = [(it.name, it.items, re.findall(r"CUEWIRE_[A-Z]+_", it.items[-1].name)[0]) for it in HEADER.enums.values()]
    listed += [
        (name, [it for it in HEADER.constants if it.name.startswith(start)], start) for name, start in PREFIXES.items()
    ]
    return [
        (name, [(pascal(it.name.removeprefix(start).removeprefix("CUEWIRE_")), it) for it in items])
        for name, items, start in sorted(listed, key=lambda enum: enum[0] != "CuewireNoticeKind")
    ]


def enums() -> list[str]:
    lines = []
    for name, members in enum_members():
        body = [line for member, it in members for line in (summary(it.doc), f"{member} = {it.type},")]
        access = "internal" if name == "CuewireScope" else "public"
        lines += block([summary({**HEADER.enums, **HEADER.aliases}[name].doc), f"{access} enum {public(name)}"], body)
    return lines


def input_struct(struct: Declaration) -> list[str]:
    body, fills, properties = [], [], []
    for index, it in enumerate(struct.items):
        name, kind = pascal(it.name), public(it.type)
        if it.name == "struct_size":
            fills.append(f"made.struct_size = sizeof(Native.{struct.name});")
            continue
        if bare(it.type) in CALLBACKS or is_count(struct.items, index):
            continue
        if is_count(struct.items, index + 1):
            count = struct.items[index + 1].name
            kind = f"ReadOnlyMemory<{kind}>"
            fill = [
                f"made.{it.name} = scratch.Take<{native(it.type)[:-1]}>({name}.Length);",
                f"made.{count} = (nuint){name}.Length;",
                f"for (int i = 0; i < {name}.Length; i++) made.{it.name}[i] = {to_native(it.type, 'Spans.At(' + name + ', i)')};",
            ]
        elif (it.name, it.type) == ("key", "const uint8_t*"):
            kind, fill = "byte[]?", [f"made.key = scratch.Key({name});"]
        elif it.name == "bounds":
            kind = "(Vector3 Low, Vector3 High)?"
            fill = [f"if ({name} is {{ }} box) made.bounds = scratch.Pair(box.Low, box.High);"]
        elif bare(it.type) in CLASSES:
            kind, fill = kind + "?", [f"made.{it.name} = {name}?.Handle.Token ?? default;"]
        elif it.type.endswith("*") and kind != "string":
            kind += "?"
            fill = [f"if ({name}.HasValue) made.{it.name} = scratch.Copy({to_native(it.type, name + '.Value')});"]
        else:
            kind, fill = kind + "?" * (kind == "string"), [f"made.{it.name} = {to_native(it.type, name)};"]
        body += [summary(it.doc), *[UNITS] * (bare(it.type) == "double"), f"public {kind} {name} {{ get; set; }}", ""]
        fills += fill
        properties.append((kind, it.name))
    if struct.items[0].name != "struct_size":
        listed = ", ".join(f"{kind} {camel(name)}" for kind, name in properties)
        left, right = (", ".join(spell(name) for _, name in properties) for spell in (pascal, camel))
        body += [summary("From its parts."), f"public {public(struct.name)}({listed}) => ({left}) = ({right});", ""]
    head = f"internal readonly Native.{struct.name} ToNative(Scratch scratch)"
    body += block([head], [f"Native.{struct.name} made = default;", *fills, "return made;"])
    return block([summary(struct.doc), f"public unsafe partial struct {public(struct.name)}"], body)


def output_struct(struct: Declaration) -> list[str]:
    items, body = struct.items[1:], []
    for it in items:
        body += [summary(it.doc), f"public {public(it.type)} {pascal(it.name)} {{ get; }}", ""]
    fills = [f"{pascal(it.name)} = {from_native(it.type, 'given.' + it.name)};" for it in items]
    body += block([f"internal {public(struct.name)}(in Native.{struct.name} given)"], fills)
    return block([summary(struct.doc), f"public readonly unsafe struct {public(struct.name)}"], body)


@dataclass
class Method:
    """A function, as a member of the class of its first handle or of its prefix."""

    function: Declaration
    owner: str = "CuewireEngine"
    is_static: bool = True
    parameters: list[str] = field(default_factory=list)
    arguments: list[str] = field(default_factory=list)
    before: list[str] = field(default_factory=list)
    pins: list[str] = field(default_factory=list)
    results: list[tuple[str, str, str]] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.name = self.short = self.function.name.removeprefix("cuewire_")
        items = self.function.items
        prefixes = {name: destroy.removesuffix("destroy") for name, destroy in CLASSES.items() if "osc" not in destroy}
        if owner := next((name for name, prefix in prefixes.items() if self.function.name.startswith(prefix)), None):
            self.owner, self.name = owner, self.function.name.removeprefix(prefixes[owner])
        elif bare(items[0].type) in CLASSES:
            self.owner = bare(items[0].type)
        for index, it in enumerate(items):
            if index == 0 and bare(it.type) == self.owner and "**" not in it.type:
                self.is_static = False
                self.arguments.append("Handle")
            elif not is_count(items, index) and not (index and items[index - 1].type == "CuewireScope"):
                self.add(it, is_count(items, index + 1))

    def add(self, it: Item, is_array: bool) -> None:
        name, kind = "@" * (it.name in ("event", "base")) + camel(it.name), public(it.type)
        is_optional = f"{self.short} {it.name}" in MAY_BE_NULL or it.name == "distance_from"
        has_default = it.name in MAY_BE_LEFT_OUT or (it.name == "options" and self.short not in ("host", "join"))
        default = " = default" * has_default
        if is_array:
            self.parameters.append(f"{'ReadOnly' * it.type.startswith('const')}Span<{kind}> {name}")
            self.pins.append(f"fixed ({kind}* first = &Spans.First({name}))")
            self.arguments += ["first", f"(nuint){name}.Length"]
        elif it.type.endswith("**") or (
            it.type.endswith("*") and "const" not in it.type and bare(it.type) not in CLASSES
        ):
            value = it.type[:-1]
            sized = f"new() {{ struct_size = sizeof({native(value)}) }}" if value in HEADER.structs else "default"
            self.before.append(f"{native(value)} {name} = {sized};")
            self.arguments.append(f"&{name}")
            self.results.append((public(value), pascal(it.name), from_native(value, name)))
        elif it.type == "CuewireScope":
            self.parameters.append("Scope scope")
            self.arguments += ["scope.Kind", "scope.On"]
        elif bare(it.type) in CLASSES:
            self.parameters.append(f"{kind}{'?' * is_optional} {name}{default}")
            self.arguments.append(f"{name}?.Handle ?? NativeHandle.None")
        elif it.type.endswith("*") and kind != "string":
            self.parameters.append(f"{kind}? {name}{default}" if is_optional else f"in {kind} {name}{default}")
            copy = f"scratch.Copy({to_native(it.type, name + '.Value' * is_optional)})"
            self.arguments.append(f"{name}.HasValue ? {copy} : null" if is_optional else copy)
        else:
            self.parameters.append(f"{kind} {name}{default}")
            self.arguments.append(to_native(it.type, name))

    def lines(self) -> list[str]:
        kind, value = "void", ""
        if len(self.results) == 1:
            kind, _, value = self.results[0]
        elif self.results:
            kind = "(" + ", ".join(f"{kind} {name}" for kind, name, _ in self.results) + ")"
            value = "(" + ", ".join(value for *_, value in self.results) + ")"
        call = f"Native.Check(Native.{self.function.name}({', '.join(self.arguments)}))"
        if self.short in MAY_GIVE_NOTHING:
            kind, call = kind + "?", f"if (!{call}) return null"
        body = ["var scratch = Scratch.Begin();"] * ("scratch" in call) + self.before
        body += [" ".join([*self.pins, call + ";"]), *[f"return {value};"] * bool(value)]
        listed = ", ".join(sorted(self.parameters, key=lambda parameter: "=" in parameter))
        head = f"public {'static ' * self.is_static}{kind} {pascal(self.name)}({listed})"
        return block([summary(self.function.doc), *[UNITS] * ("float " in listed or "double " in listed), head], body)


def files() -> dict[str, list[str]]:
    by_hand = "".join(file.read_text(encoding="utf-8") for file in FOLDER.glob("*.cs") if ".g." not in file.name)
    functions = [it for it in HEADER.functions.values() if not any(bare(p.type) in CALLBACKS for p in it.items)]
    destroyers = set(CLASSES.values())
    methods = [Method(it) for it in functions if f"Native.{it.name}(" not in by_hand and it.name not in destroyers]
    imports, classes, types = [], [], enums()
    for struct in HEADER.structs.values():
        if struct.name in PLAIN or struct.name in CALLBACKS or struct.name == "CuewireLinkStats":
            continue
        fields = [f"public {native(it.type)} {'@' * (it.name == 'event')}{it.name};" for it in struct.items]
        imports += block([f"internal struct {struct.name}"], fields)
        if f"Native.{struct.name} " not in by_hand:
            is_output = any(p.type == struct.name + "*" for it in functions for p in it.items)
            types += output_struct(struct) if is_output else input_struct(struct)
    for it in functions:
        listed = ", ".join(f"{native(p.type, it.name not in destroyers)} @{p.name}" for p in it.items)
        imports += ['[DllImport("cuewire_c", CallingConvention = CallingConvention.Cdecl, ExactSpelling = true)]']
        imports += [f"internal static extern {native(it.type)} {it.name}({listed});", ""]
    for handle, destroy in CLASSES.items():
        body = ["internal readonly NativeHandle Handle;", ""]
        body += [f"internal {public(handle)}(IntPtr token) => Handle = new NativeHandle(token, Native.{destroy});", ""]
        body += [summary(HEADER.functions[destroy].doc), "public void Dispose() => Handle.Dispose();", ""]
        body += [line for method in methods if method.owner == handle for line in method.lines()]
        head = f"public sealed unsafe partial class {public(handle)} : IDisposable"
        classes += block([summary(HEADER.handles[handle]), head], body)
    return {
        "Native.g.cs": block(["internal static unsafe partial class Native"], imports),
        "Types.g.cs": [line.replace("given.event", "given.@event") for line in types],
        "Classes.g.cs": classes,
    }


def main() -> None:
    head = ["// <auto-generated>Written by `./x generate`, from cuewire.h.</auto-generated>", "#nullable enable"]
    head += ["#pragma warning disable CS0649 // The library fills these in.", ""]
    head += [
        "using System;",
        "using System.Numerics;",
        "using System.Runtime.InteropServices;",
        "",
        "namespace Cuewire;",
        "",
    ]
    for name, lines in files().items():
        text, file = "\n".join(head + lines), FOLDER / name
        if sys.argv[1:] != ["--check"]:
            file.write_text(text, encoding="utf-8")
        elif file.read_text(encoding="utf-8") != text:
            sys.exit(f"{name} is out of date; run ./x generate")


if __name__ == "__main__":
    main()
