import { h, setText } from "../lib/dom.js";
import { amount, counted } from "../lib/format.js";
import { button, dialog, table } from "../lib/widgets.js";
import { live, liveChanged } from "../state/live.js";

export function showProblems() {
  const rows = live.summary.problems.map(({ file, line, severity, message, suggestion }) => [
    line ? `${file}:${line}` : file,
    severity,
    suggestion ? `${message}: ${suggestion}` : message,
  ]);
  dialog("Problems", h("div", { class: "scroll prose" }, table(["Where", "Kind", "What"], rows)));
}

export function statusBar() {
  const [link, output, counts] = [
    h("span", { class: "link", role: "status" }),
    h("span"),
    h("span", { class: "counts" }),
  ];
  const problems = button("", showProblems, { class: "quiet warning" });

  liveChanged.listen(() => {
    const { engine, socket, summary } = live;
    const isUp = live.isConnected && !live.trouble;
    document.body.classList.toggle("offline", !isUp);
    const source = socket ? `Attached to ${socket}${engine?.read_only ? ", watching only" : ""}` : "Own engine";
    setText(link, isUp ? source : "Not connected");
    problems.hidden = !summary.problems.length;
    setText(problems, counted(summary.problems.length, summary.fault ? "problem" : "warning"));
    if (!engine) return;
    const { voices, virtual_plays, load, overflows } = engine.status;
    const format = [amount(engine.rate_hz / 1000, 1, "kHz"), counted(engine.channels, "channel")];
    setText(output, [engine.output?.name, ...format].filter(Boolean).join(" · "));
    const figures = [counted(voices, "voice"), `${virtual_plays} virtual`, `load ${amount(100 * load, 1, "%")}`];
    const limits = overflows.map(({ limit }) => `over the limit of ${limit}`);
    setText(counts, [...limits, ...figures, counted(engine.output?.xruns ?? 0, "xrun")].join(" · "));
  });
  return h("footer", { class: "status-bar" }, link, output, problems, counts);
}
