"""Turns `cuewire schema scene`, on standard input, into the npm package's `calls.ts`: a method for each cue."""

import json
import re
import sys
from typing import Any

from header import ROOT, Header, camel, pascal

Schema = dict[str, Any]

# Those that `engine.ts` has to write itself.
BY_HAND = {"host", "join", "load_bank", "unload_bank", "reload_banks", "language", "suspend_output", "resume_output"}
WITHOUT_METHOD = {"output": "the context says it", "finish_recording": "a page has no file to record into"}
WITHOUT_METHOD |= dict.fromkeys(
    ["post_kill_cam", "voice_activation", "peer_volume", "mute_peer", "silence_peer"], "the module has no room for it"
)
# What a page must give, and what it cannot.
LIVE_NEEDS, LIVE_LACKS = ["post_live", "name", "rate_hz"], ["to", "scene", "file", "input"]
# Optional in a cue, but given by their place in Rust and in C.
BY_PLACE = dict.fromkeys(["mute", "solo", "publish", "hide"], "on")
BY_PLACE |= {"owner": "peer", "peer_listeners": "positions", "kick": "reason"}
# They take no moment.
AT_ONCE = {"mesh", "remove_mesh", "leave"}
# The type of each answer, and the part of the reply that holds it.
ANSWERS = {
    "meter": ("Meter", None),
    "status": ("Status", None),
    "time": ("Time", None),
    "playhead": ("number | null", "playhead"),
    "gains": ("PlayGains | null", "gains"),
    "music_position": ("MusicPosition | null", "musicPosition"),
    "rays": ("Emitter[]", "rays"),
    "session_status": ("SessionStatus", None),
    "session_loops": ("NetworkedLoop[]", "loops"),
    "live_status": ("LiveStatus", None),
}
POSTS = {"post", "post_live"}
# Where the C function's first parameter is not the cue's first key.
FIRST_NAMES = {
    "add_to_group": "group",
    "begin_tick": "tick",
    "listener": "position",
    "parameter": "name",
    "position": "position",
    "positions": "positions",
    "rays": "budget",
    "remove_from_group": "group",
    "switch": "name",
    "unset": "name",
}
# Their keys come in the other order in Rust and in C.
REVERSED = {"add_to_group", "position", "positions", "remove_from_group"}
TIMING = ["start", "quantize", "tick"]
SCENES_ONLY = ["at", "by"]


class Writer:
    def __init__(self, schema: Schema) -> None:
        self.definitions: dict[str, Schema] = schema["definitions"]
        self.functions = Header().functions

    def type_of(self, schema: Schema) -> str:
        if "$ref" in schema:
            name = schema["$ref"].split("/")[-1]
            return "Emitter" if name == "EmitterName" else self.type_of(self.definitions[name])
        if choices := schema.get("anyOf") or schema.get("oneOf") or schema.get("allOf"):
            return " | ".join(self.type_of(choice) for choice in choices if choice.get("type") != "null")
        if "const" in schema or "enum" in schema:
            return " | ".join(json.dumps(value) for value in schema.get("enum", [schema.get("const")]))
        kind = schema["type"][0] if isinstance(schema["type"], list) else schema["type"]
        if kind == "array":
            item, count = self.type_of(schema["items"]), schema.get("maxItems")
            if count is not None and count == schema.get("minItems"):
                return "Vector" if (item, count) == ("number", 3) else f"readonly [{', '.join([item] * count)}]"
            return "readonly number[] | Float32Array" if item == "number" else f"ReadonlyArray<{item}>"
        if kind == "object" and "properties" in schema:
            return self.members(schema, list(schema["properties"]), "    ")
        if kind == "object":
            return f"Readonly<Record<string, {self.type_of(schema['additionalProperties'])}>>"
        return "number" if kind == "integer" else str(kind)

    def members(self, schema: Schema, keys: list[str], indent: str = "  ") -> str:
        lines = ["{"]
        for key in keys:
            said, mark = schema["properties"][key], "" if key in schema.get("required", []) else "?"
            lines += [f"{indent}/** {prose(said)} */"] if "description" in said else []
            lines += [f"{indent}{camel(key)}{mark}: {self.type_of(said)};"]
        return "\n".join([*lines, indent[2:] + "}"])

    def options(self, verb: str, cue: Schema) -> str:
        left_out = [*cue["required"], *TIMING, *SCENES_ONLY, *(["name"] if verb in POSTS else []), "file"]
        keys = [key for key in cue["properties"] if key not in left_out]
        base = "" if verb in BY_HAND | AT_ONCE else " extends Timing"
        return f"export interface {pascal(verb)}Options{base} {self.members(cue, keys)}\n" if keys else ""

    def name(self, verb: str) -> str:
        return f"set_{verb}" if f"cuewire_set_{verb}" in self.functions else verb

    def first_name(self, verb: str) -> str:
        if verb in FIRST_NAMES:
            return FIRST_NAMES[verb]
        return next(it.name for it in self.functions[f"cuewire_{self.name(verb)}"].items if it.name != "engine")

    def method(self, verb: str, cue: Schema) -> str:
        if prose(cue).startswith(("Asks for", "Asks how", "Asks wh")) and verb not in ANSWERS:
            sys.exit(f"`{verb}` has an answer; give its type in ANSWERS")
        docs, parameters, keys = [prose(cue)], [], []
        for key in reversed(cue["required"]) if verb in REVERSED else cue["required"]:
            kind = self.type_of(cue["properties"][key]) + " | null" * ((verb, key) == ("owner", "peer"))
            if kind == "true":
                keys.append(f"{camel(key)}: true")
            elif (key, verb in POSTS) != ("name", True):
                name = camel(self.first_name(verb) if key == verb else key)
                parameters.append(f"{name}: {'Play' if name in ('play', 'source') else kind}")
                keys.append(name if name == camel(key) else f"{camel(key)}: {name}")
                if prose(cue["properties"][key]) not in (docs[0], "Its name."):
                    docs.append(f"@param {name} {prose(cue['properties'][key])}")
        if verb in ANSWERS:
            kind, part = ANSWERS[verb]
            result, body = f"Promise<{kind}>", "return this.ask({}" + (f', "{part}")' if part else ")")
        elif verb in AT_ONCE and not self.options(verb, cue):
            result, body = "void", "this.call({})"
        else:
            parameters.append(f"options: {pascal(verb) + 'Options' if self.options(verb, cue) else 'Timing'} = {{}}")
            keys.insert(0, "...options")
            result, body = ("Play", "return this.begin({})") if verb in POSTS else ("void", "this.call({})")
        comment = "".join(f"   * {line}\n" for line in docs)
        call = body.format(f'"{verb}", {{ {", ".join(keys)} }}')
        return f"  /**\n{comment}   */\n  {camel(self.name(verb))}({', '.join(parameters)}): {result} {{\n    {call};\n  }}\n"

    def file(self) -> str:
        cues = {cue["required"][0]: cue for cue in self.definitions["Cue"]["anyOf"]}
        cues = {verb: cue for verb, cue in cues.items() if verb not in WITHOUT_METHOD}
        for verb, key in BY_PLACE.items():
            cues[verb]["required"].append(key)
        live = cues["post_live"]
        live["required"], live["description"] = LIVE_NEEDS, 'Posts an event that plays "@live", to be fed by `push`.'
        live["properties"] = {key: said for key, said in live["properties"].items() if key not in LIVE_LACKS}
        engine = (ROOT / "bindings/web/src/engine.ts").read_text(encoding="utf-8")
        if lacking := [verb for verb in BY_HAND if f" {camel(self.name(verb))}(" not in engine]:
            sys.exit(f"engine.ts has no method for {lacking}")
        capacities = self.definitions["Capacities"]
        types = "Emitter, LiveStatus, Meter, MusicPosition, NetworkedLoop, Play, PlayGains, SessionStatus, Status, Time, Vector"
        methods = [self.method(*cue) for cue in cues.items() if cue[0] not in BY_HAND]
        parts = [
            "// Written by `./x generate`, from the cues. Do not edit.\n",
            f'import type {{ {types} }} from "./types.js";\n',
            f"/** When a call takes effect. */\nexport interface Timing {self.members(cues['post'], TIMING)}\n",
            f"export interface Capacities {self.members(capacities, list(capacities['properties']))}\n",
            *filter(None, (self.options(*cue) for cue in cues.items())),
            "/** The calls of an engine. Those with no `await` between them land on one frame. */",
            "export abstract class Calls {",
            "  /** @internal */\n  protected abstract call(verb: string, keys: object): void;",
            "  /** @internal */\n  protected abstract ask<T>(verb: string, keys: object, part?: string): Promise<T>;",
            "  /** @internal */\n  protected abstract begin(verb: string, keys: object): Play;\n",
            "\n".join(methods) + "}",
        ]
        return "\n".join(parts)


def prose(schema: Schema) -> str:
    text = " ".join(schema.get("description", "").split())
    text = text.replace("counts, load and", "counts and").replace("all_but = PEER", "allBut: PEER")
    text = text.replace("group = NAME", "group: NAME").replace("256 by default, with 256 voices", "256 by default")
    text = text.replace("True by default.", "False to stop.").replace("none if absent", "null for none")
    text = text.replace("The name of the post", "The post").replace("the post of this name", "a post")
    return re.sub(r"`(\w+)`", lambda found: f"`{camel(found[1])}`", text.replace(" In a scene that is scene time.", ""))


if __name__ == "__main__":
    print(Writer(json.load(sys.stdin)).file())
