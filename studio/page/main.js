import { eventsScreen } from "./events/screen.js";
import { h } from "./lib/dom.js";
import { mixScreen } from "./mix/screen.js";
import { profileScreen } from "./profile/screen.js";
import { sessionScreen } from "./session/screen.js";
import { banners } from "./shell/banners.js";
import { listenForShortcuts } from "./shell/shortcuts.js";
import { statusBar } from "./shell/status-bar.js";
import { tabs } from "./shell/tabs.js";
import { topBar } from "./shell/top-bar.js";
import { followBank } from "./state/edits.js";
import { followEngine } from "./state/live.js";

const screens = tabs({ Events: eventsScreen(), Mix: mixScreen(), Profile: profileScreen(), Session: sessionScreen() });
document.body.append(topBar(screens.list), banners(), h("main", {}, screens.panels), statusBar());
listenForShortcuts();
followBank();
followEngine();
