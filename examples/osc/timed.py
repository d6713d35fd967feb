"""Plays an event twice, exactly half a second apart, on a running daemon.

pip install python-osc
cuewire serve examples/footsteps/bank.toml --osc 9000 &
python examples/osc/timed.py 9000 footstep
"""

import json
import sys
import time

from pythonosc.osc_bundle_builder import OscBundleBuilder
from pythonosc.osc_message import OscMessage
from pythonosc.osc_message_builder import OscMessageBuilder
from pythonosc.udp_client import UDPClient

LEAD_SECONDS = 1.0


def message(address: str, *values: str) -> OscMessage:
    builder = OscMessageBuilder(address)
    for value in values:
        builder.add_arg(value)
    return builder.build()


def next_start(client: UDPClient) -> int:
    """Waits for a named post of ours to start, and returns its frame."""
    while packet := client.receive(30):
        answer = OscMessage(packet)
        if answer.address == "/error":
            sys.exit(answer.params[2])
        if answer.address == "/news/notice":
            notice = json.loads(answer.params[0])
            if "name" in notice and notice["what"] == "started":
                return int(notice["frame"])
    sys.exit("the daemon does not answer")


def main() -> None:
    if len(sys.argv) != 3:
        sys.exit(f"usage: {sys.argv[0]} PORT EVENT")
    client = UDPClient("127.0.0.1", int(sys.argv[1]))
    client.send(message("/subscribe", "notices"))
    start = time.time() + LEAD_SECONDS
    for name, delay in [("first", 0.0), ("second", 0.5)]:
        # python-osc takes fractions of a second, though it declares an int.
        bundle = OscBundleBuilder(start + delay)  # type: ignore[arg-type]
        bundle.add_content(message("/post", sys.argv[2], "name", name))
        client.send(bundle.build())
    first, second = next_start(client), next_start(client)
    print(f"{second - first} frames apart")


if __name__ == "__main__":
    main()
