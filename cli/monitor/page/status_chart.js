// The chart of changes by table, from GET /activity. Table names go in as text nodes only.
"use strict";

/**
 * @typedef {{start: number, insert: number, update: number, delete: number}} Interval
 * @typedef {{schema: string, table: string, peak: {start: number, rows: number} | null,
 *   intervals: Interval[]}} ChartedTable
 * @typedef {{name: string, interval_seconds: number, first: number, last: number,
 *   other_tables: number, tables: ChartedTable[]}} SourceActivity
 * @typedef {{store_flags: string[], sources: SourceActivity[]}} Activity
 * @typedef {{table: ChartedTable, start: number, seconds: number, text: string}} Moment
 */

const OPS = /** @type {const} */ (["delete", "update", "insert"]);
const FEWEST_COLUMNS = 60;

/** @type {Activity} */
let activity = { store_flags: [], sources: [] };
/** @type {Map<string, Moment>} */
const chosenMoments = new Map();

/** @type {(second: number) => string} */
const timeText = (second) => new Date(second * 1000).toISOString().replace(".000", "");

/** @type {(word: string) => string} */
const shellWord = (word) =>
  /^[\w./:=-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;

/** @type {(table: ChartedTable) => string} */
const tableText = ({ schema, table }) => (table ? `${schema}.${table}` : "all further tables");

/** @type {(name: string) => string} */
const patternPart = (name) => (/^\w+$/.test(name) ? name : `\`${name.replaceAll("`", "*")}\``);

/** @type {(source: SourceActivity, moment: Moment) => string} */
function findCommand(source, { table, start, seconds }) {
  const words = ["binrelay", "find", ...activity.store_flags];
  if (activity.sources.length > 1) words.push("--name", source.name);
  words.push("--since", timeText(start), "--until", timeText(start + seconds));
  if (table.table) words.push("--include", [table.schema, table.table].map(patternPart).join("."));
  return words.map(shellWord).join(" ");
}

/** @type {(source: SourceActivity) => Moment | undefined} */
function largestTransaction({ tables: [table] }) {
  if (!table.peak) return undefined;
  const { start, rows } = table.peak;
  const text = `the most rows updated or deleted by one transaction, ${rows}`;
  return { table, start, seconds: 1, text };
}

/** @type {(source: SourceActivity, moment: Moment | undefined) => HTMLElement[]} */
function momentLines(source, moment) {
  if (!moment) return [element("p", "detail", "Choose a bar for the command that lists it.")];
  const { table, start, text } = moment;
  return [
    element("p", "detail", `${tableText(table)} at ${timeText(start)}: ${text}`),
    element("code", "", findCommand(source, moment)),
  ];
}

/** @type {(source: SourceActivity, table: ChartedTable, choose: (m: Moment) => void) => Node[]} */
function tableRow({ first, last, interval_seconds: seconds }, table, choose) {
  const columns = Math.max((last - first) / seconds + 1, FEWEST_COLUMNS);
  const peak = Math.max(...table.intervals.map((each) => each.insert + each.update + each.delete));
  const bars = table.intervals.map((interval) => {
    const counted = OPS.filter((op) => interval[op] > 0);
    const text = counted.map((op) => `${op} ${interval[op]}`).join(", ");
    const bar = element("button", "bar");
    for (const op of counted) {
      bar.appendChild(element("i", op)).style.height = `${(100 * interval[op]) / peak}%`;
    }
    bar.title = `${timeText(interval.start)}: ${text}`;
    bar.style.left = `${(100 * (interval.start - first)) / seconds / columns}%`;
    bar.style.width = `${100 / columns}%`;
    bar.onpointerdown = bar.onclick = () => choose({ table, start: interval.start, seconds, text });
    return bar;
  });
  return [
    element("span", "", tableText(table)),
    element("div", "bars", ...bars),
    element("span", "detail", `peak ${peak}`),
  ];
}

/** @type {(name: string) => HTMLElement[]} */
function changesCards(name) {
  const source = activity.sources.find((each) => each.name === name);
  if (!source?.tables.length) return [];
  const moment = chosenMoments.get(name) ?? largestTransaction(source);
  const caption = element("div", "", ...momentLines(source, moment));
  const choose = (/** @type {Moment} */ chosen) => {
    chosenMoments.set(name, chosen);
    caption.replaceChildren(...momentLines(source, chosen));
  };
  const hidden = source.other_tables > 0 ? `; ${source.other_tables} more tables not shown` : "";
  const heading = element(
    "div",
    "heading",
    element("h3", "", "Changed rows"),
    ...OPS.map((op) => element("b", `figure ${op}`, op)),
    element(
      "span",
      "detail",
      `since ${timeText(source.first)}, ${source.interval_seconds} s to a bar${hidden}`,
    ),
  );
  const rows = source.tables.flatMap((table) => tableRow(source, table, choose));
  return [element("div", "card changes", heading, element("div", "chart", ...rows), caption)];
}

// A failure shows in the status, and the chart then stays as it was.
async function refreshActivity() {
  try {
    activity = await (await fetch("activity", { signal: AbortSignal.timeout(10_000) })).json();
  } finally {
    setTimeout(refreshActivity, 5000);
  }
}

refreshActivity();
