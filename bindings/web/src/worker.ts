// What must wait on neither the page nor the sound. The page starts this several times, each for one kind of work.

import { load } from "./loader.js";
import { listen, type ToWorker } from "./messages.js";
import { carryOver } from "./socket.js";
import { Streamer } from "./streamer.js";

let streamer: Streamer | undefined;

listen<ToWorker>(self, (message) => {
  switch (message.type) {
    case "load":
      return void load(message).then((result) => self.postMessage(result));
    case "stream":
      streamer = new Streamer(message.compiled, message.port);
      return;
    case "take_streams":
      return streamer?.takeFrom(message.port);
    case "tick":
      // A hidden tab's own timers are slowed to one a second, or one a minute.
      return void setInterval(() => message.port.postMessage(null), 20);
    case "connect":
      return carryOver(message.url, message.port);
  }
});
