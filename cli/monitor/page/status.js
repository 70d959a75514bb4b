// Draws GET /status once a second. Whatever a peer wrote goes into the page as text nodes only.
"use strict";

/**
 * @typedef {{file: string | null, position: number | null}} Place
 * @typedef {{server_id: number, address: string, reported_host: string | null,
 *   lag_seconds: number | null, sent: Place}} Replica
 * @typedef {Replica & {left: string, reason: string}} GoneReplica
 * @typedef {{state: string, error: string | null, lag_seconds: number | null}} Health
 * @typedef {{table: string, rows: number, estimated_rows: number, done: boolean}} CopiedTable
 * @typedef {{phase: string, estimated_rows: number, seconds_left: number | null,
 *   error: string | null, tables: CopiedTable[]}} Copy
 * @typedef {Health & {server: string | null, applied: Place, copied_rows: number | null,
 *   copy: Copy | null}} Applier
 * @typedef {{files: number, local_files: number, oldest_file: string | null,
 *   binlog_bytes: number, disk_bytes: number, held: string | null, error: string | null}} Store
 * @typedef {{url: string, error: string | null, lag_seconds: number, files: number,
 *   bytes: number}} Archive
 * @typedef {Health & {name: string, address: string, listen: string, semi_sync: string,
 *   stored: Place, received_bytes: number, sent_bytes: number, store: Store,
 *   oldest: Place & {time: string | null}, archived: Place, archive: Archive | null,
 *   replicas: Replica[], gone_replicas: GoneReplica[], applier: Applier | null}} Source
 * @typedef {{name: string, error: string}} FailedSource
 * @typedef {{version: string, time: string, free_bytes: number | null, sources: Source[],
 *   failed_sources: FailedSource[]}} Status
 * @typedef {{time: number, received_bytes: number, sent_bytes: number}} Sample
 * @typedef {{tone: string, title: string, text: string}} Problem
 */

const SAMPLES = 120;
const SHOWN_TABLES = 8;
const SHOWN_REPLICAS = 12;
const WORRYING_LAG_SECONDS = 30;

/** @type {Map<string, Sample[]>} */
const samplesBySource = new Map();

/** @type {(tag: string, classes: string, ...children: (Node | string)[]) => HTMLElement} */
function element(tag, classes, ...children) {
  const made = document.createElement(tag);
  made.className = classes;
  made.append(...children);
  return made;
}

/** @type {(id: string) => HTMLElement} */
const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/** @type {(bytes: number) => string} */
function sizeText(bytes) {
  const power = Math.min(Math.floor(Math.log10(Math.max(bytes, 1)) / 3), 4);
  return `${(bytes / 1000 ** power).toFixed(power && 1)} ${["B", "kB", "MB", "GB", "TB"][power]}`;
}

/** @type {(seconds: number | null) => string} */
function lagText(seconds) {
  if (seconds === null) return "lag unknown";
  if (seconds < 1) return `lag ${Math.round(seconds * 1000)} ms`;
  return seconds < 600 ? `lag ${seconds.toFixed(1)} s` : `lag ${Math.round(seconds / 60)} min`;
}

/** @type {(time: string) => string} */
const utcText = (time) => `${time.slice(0, 19).replace("T", " ")} UTC`;

/** @type {(place: Place) => string} */
const placeText = (place) => (place.file ? `${place.file}:${place.position}` : "nothing yet");

/** @type {(part: {state?: string, lag_seconds: number | null}) => string} */
function toneOf({ state, lag_seconds }) {
  if (state === "stopped") return "bad";
  if (state === "paused") return "warn";
  return state === "connecting" || (lag_seconds ?? 0) > WORRYING_LAG_SECONDS ? "warn" : "good";
}

/** @type {(tone: string, title: string, figure: string, ...details: string[]) => HTMLElement} */
function card(tone, title, figure, ...details) {
  const heading = element(
    "div",
    "heading",
    element("h3", "", title),
    element("b", "figure", figure),
  );
  return element(
    "div",
    `card ${tone}`,
    heading,
    ...details.map((text) => element("p", "detail", text)),
  );
}

/** @type {(copy: Copy, rows: number) => HTMLElement} */
function copyCard({ phase, estimated_rows, seconds_left, tables }, rows) {
  const left = tables.filter((table) => !table.done);
  // Those that are being read come first.
  const isUnderWay = (/** @type {CopiedTable} */ each) =>
    Number(each.rows > 0 && each.rows < each.estimated_rows);
  const shown = [...left].sort((a, b) => isUnderWay(b) - isUnderWay(a)).slice(0, SHOWN_TABLES);
  return card(
    "warn",
    `Copy: ${phase.replaceAll("_", " ")}`,
    seconds_left === null ? "" : `${Math.ceil(seconds_left)} s left`,
    `${rows} of about ${estimated_rows} rows; tables not consistent yet: ${left.length}`,
    ...shown.map((each) => `${each.table}: ${each.rows} of about ${each.estimated_rows}`),
  );
}

/** @type {(replica: Replica, tone: string, figure: string, ...details: string[]) => HTMLElement} */
function replicaCard(replica, tone, figure, ...details) {
  return card(
    tone,
    replica.reported_host ?? `Replica ${replica.server_id}`,
    figure,
    `server id ${replica.server_id} at ${replica.address}`,
    `sent ${placeText(replica.sent)}`,
    ...details,
  );
}

/** @type {(source: Source) => HTMLElement[]} */
function consumerCards({ replicas, gone_replicas, applier }) {
  // Of many, those that lag most are the ones to see.
  const shown =
    replicas.length > SHOWN_REPLICAS
      ? [...replicas]
          .sort((a, b) => (b.lag_seconds ?? 0) - (a.lag_seconds ?? 0))
          .slice(0, SHOWN_REPLICAS)
      : replicas;
  const cards = shown.map((replica) =>
    replicaCard(replica, toneOf(replica), `sending ${lagText(replica.lag_seconds)}`),
  );
  if (shown.length < replicas.length)
    cards.push(card("", `${replicas.length - shown.length} more replicas`, ""));
  for (const gone of gone_replicas.slice(-SHOWN_REPLICAS))
    cards.push(replicaCard(gone, "", "gone", `left at ${utcText(gone.left)}: ${gone.reason}`));
  if (applier) {
    const progress =
      applier.copied_rows === null || applier.applied.file !== null
        ? `applied ${placeText(applier.applied)}`
        : `copied ${applier.copied_rows} rows`;
    cards.push(
      card(
        toneOf(applier),
        "Applier",
        lagText(applier.lag_seconds),
        applier.server ? `${applier.state}, to ${applier.server}` : applier.state,
        progress,
      ),
    );
    if (applier.copy) cards.push(copyCard(applier.copy, applier.copied_rows ?? 0));
  }
  return cards.length > 0 ? cards : [card("", "No replicas", "")];
}

/** @type {(source: Source) => HTMLElement} */
function flow(source) {
  const tone = toneOf(source);
  const consumers = element("div", "stack", ...consumerCards(source));
  return element(
    "div",
    "flow",
    card(
      tone,
      "Source",
      source.state,
      source.address,
      `semi-sync: ${source.semi_sync.replaceAll("_", " ")}`,
    ),
    element("div", `arrow ${tone}`),
    card(
      tone,
      "Relay",
      lagText(source.lag_seconds),
      `listening on ${source.listen}`,
      `stored ${placeText(source.stored)}`,
    ),
    element("div", "arrow"),
    consumers,
  );
}

/** @type {(samples: Sample[], total: "received_bytes" | "sent_bytes") => number[]} */
function ratesOf(samples, total) {
  // A restart sets the totals back.
  return samples
    .slice(1)
    .map(
      (sample, i) =>
        Math.max(sample[total] - samples[i][total], 0) /
        Math.max(sample.time - samples[i].time, 0.001),
    );
}

/** @type {(samples: Sample[]) => HTMLElement} */
function throughput(samples) {
  const lines = { good: ratesOf(samples, "received_bytes"), sent: ratesOf(samples, "sent_bytes") };
  const peak = Math.max(1, ...lines.good, ...lines.sent);
  const chart = document.createElementNS("http://www.w3.org/2000/svg", "svg");
  chart.setAttribute("viewBox", `0 -2 ${Math.max(lines.good.length - 1, 1)} 104`);
  chart.setAttribute("preserveAspectRatio", "none");
  for (const [tone, rates] of Object.entries(lines)) {
    const line = document.createElementNS("http://www.w3.org/2000/svg", "polyline");
    line.setAttribute("class", tone);
    line.setAttribute(
      "points",
      rates.map((rate, i) => `${i},${100 - (100 * rate) / peak}`).join(" "),
    );
    chart.append(line);
  }
  const seconds = Math.round(samples[samples.length - 1].time - samples[0].time);
  const heading = element(
    "div",
    "heading",
    element("h3", "", "Throughput"),
    element("b", "figure good", `in ${sizeText(lines.good.at(-1) ?? 0)}/s`),
    element("b", "figure sent", `out ${sizeText(lines.sent.at(-1) ?? 0)}/s`),
    element("span", "detail", `last ${seconds} s, peak ${sizeText(peak)}/s`),
  );
  return element("div", "card", heading, chart);
}

/** @type {(source: Source) => HTMLElement} */
function disk({ store, oldest, archive }) {
  const { files, local_files, oldest_file, binlog_bytes, disk_bytes, held } = store;
  if (files === 0) return card("", "Disk", "", "nothing is stored yet");
  const share = Math.min(disk_bytes / binlog_bytes, 1);
  const made = card(
    held ? "warn" : "good",
    "Disk",
    archive ? sizeText(disk_bytes) : `${Math.round(100 * (1 - share))}% saved`,
    archive
      ? `${sizeText(binlog_bytes)} of binlogs; the newest ${local_files} on disk`
      : `${sizeText(binlog_bytes)} of binlogs take ${sizeText(disk_bytes)}`,
    `${files} ${files > 1 ? "files" : "file"}, from ${oldest_file}`,
    `can recover from ${utcText(oldest.time ?? "")}`,
  );
  made.append(Object.assign(document.createElement("meter"), { value: share }));
  return made;
}

/** @type {(source: Source) => HTMLElement[]} */
function archiveCards({ archive, archived }) {
  if (!archive) return [];
  return [
    card(
      archive.error ? "warn" : "good",
      "Archive",
      lagText(archive.lag_seconds),
      archive.url,
      `${sizeText(archive.bytes)}, up to ${placeText(archived)}`,
    ),
  ];
}

/** @type {(source: Source) => Problem[]} */
function problemsOf(source) {
  /** @type {(name: string, part: Health | null) => Problem[]} */
  const ofPart = (name, part) => {
    const wayOut =
      part?.state === "stopped"
        ? "has stopped, and needs you"
        : "is connecting, and tries again by itself";
    return part?.error
      ? [{ tone: toneOf(part), title: `${name} ${wayOut}`, text: part.error }]
      : [];
  };
  const problems = [...ofPart("The relay", source), ...ofPart("The applier", source.applier)];
  const obstacle = source.applier?.copy?.error;
  if (obstacle) problems.push({ tone: "warn", title: "The copy waits", text: obstacle });
  const unarchived = source.archive?.error;
  if (unarchived)
    problems.push({ tone: "warn", title: "The archive is not being written", text: unarchived });
  const { held, error } = source.store;
  if (held)
    problems.push({
      tone: "warn",
      title: "Purging waits; let that go on, or raise the limit",
      text: held,
    });
  if (error)
    problems.push({ tone: "bad", title: "Purging fails, and is tried again", text: error });
  return problems;
}

/** @type {(problem: Problem) => HTMLElement} */
const problemBox = ({ tone, title, text }) =>
  element("div", `problem ${tone}`, element("h3", "figure", title), element("p", "", text));

/** @type {(source: FailedSource) => HTMLElement} */
function failedSection({ name, error }) {
  const problem = { tone: "bad", title: "The source could not be started", text: error };
  return element("section", "", element("h2", "", name), problemBox(problem));
}

/** @type {(source: Source, time: number) => HTMLElement} */
function section(source, time) {
  const { name, received_bytes, sent_bytes } = source;
  const samples = [
    ...(samplesBySource.get(name) ?? []),
    { time, received_bytes, sent_bytes },
  ].slice(-SAMPLES);
  samplesBySource.set(name, samples);
  return element(
    "section",
    "",
    element("h2", "", name),
    ...problemsOf(source).map(problemBox),
    flow(source),
    element("div", "meters", throughput(samples), disk(source), ...archiveCards(source)),
    ...changesCards(name),
  );
}

/** @type {(tone: string, text: string) => void} */
function setVerdict(tone, text) {
  Object.assign(byId("verdict"), { className: tone, textContent: text });
  document.title = `binrelay: ${text}`;
}

/** @type {(status: Status) => void} */
function draw({ version, time, free_bytes, sources, failed_sources }) {
  const sections = sources.map((source) => section(source, Date.parse(time) / 1000));
  sections.push(...failed_sources.map(failedSection));
  // Drawing anew would take away a selection, such as of an error that someone is copying.
  if (getSelection()?.isCollapsed ?? true) byId("sources").replaceChildren(...sections);
  byId("about").textContent =
    `version ${version}` + (free_bytes === null ? "" : `, ${sizeText(free_bytes)} of disk free`);
  const has = (/** @type {string} */ tone) =>
    sections.some((each) => each.querySelector(`.${tone}`));
  if (has("bad")) setVerdict("bad", "Needs you");
  else if (has("warn")) setVerdict("warn", "Not all is up to date");
  else setVerdict("good", "All is well");
}

async function refresh() {
  try {
    draw(await (await fetch("status", { signal: AbortSignal.timeout(10_000) })).json());
    byId("sources").className = "";
  } catch {
    setVerdict("bad", "The relay does not answer");
    byId("sources").className = "stale";
  }
  setTimeout(refresh, 1000);
}

refresh();
