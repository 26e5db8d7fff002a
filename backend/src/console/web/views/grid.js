// One queue's waits, with a row for each rating band and a column for each region.

import { h } from "../dom.js";
import * as parts from "../parts.js";
import * as words from "../words.js";

/** The waits, in seconds, at which a cell takes the next shade. */
const STEPS = [10, 30, 60, 180];

export function waitGrid({ segments = [], omitted_segments: omitted, band_width: width }) {
  if (segments.length === 0) {
    return parts.empty(
      "No waits to show",
      "Nobody is waiting, and nobody got a match in the last 30 minutes.",
    );
  }
  const keyOf = (band, region = "") => `${band} ${region}`;
  const cells = new Map(segments.map((segment) => [keyOf(segment.band, segment.region), segment]));
  const regions = [...new Set(segments.map((segment) => segment.region ?? ""))].sort();
  // Highest first. `sort` puts the unrated, whose band is undefined, last.
  const bands = [...new Set(segments.map((segment) => segment.band))].sort((a, b) => b - a);

  const titles = regions.map((region) =>
    h("th", { scope: "col" }, parts.name(words.region(region))),
  );
  const row = (band) =>
    h(
      "tr",
      { "data-key": String(band) },
      h("th", { scope: "row" }, words.band(band, width)),
      regions.map((region) => cell(cells.get(keyOf(band, region)), region)),
    );
  const head = h("thead", null, h("tr", null, h("th", { scope: "col" }, "Band"), titles));
  return [
    parts.scroller(
      "Waits by band and region",
      h("table.grid", null, head, h("tbody", null, bands.map(row))),
    ),
    legend(omitted),
  ];
}

function cell(segment, region) {
  if (!segment) return h("td.vacant");
  const { tickets, typical_wait_seconds: typical, longest_wait_seconds: longest } = segment;
  const shade = STEPS.filter((step) => Math.max(typical ?? 0, longest ?? 0) >= step).length;
  const now = tickets
    ? `${words.count(tickets)} waiting, up to ${words.span(longest)}`
    : "none waiting";
  const figure = typical === undefined ? "No match" : words.span(typical);
  return h(
    `td.shade-${shade}`,
    { "data-title": words.region(region) },
    h("b", null, figure),
    " ",
    h("small", null, now),
  );
}

function legend(omitted) {
  const labels = [`under ${STEPS[0]} s`, ...STEPS.map((step) => `${words.span(step)}+`)];
  return h(
    "p.legend",
    null,
    "Shaded by the longer of the two",
    labels.map((label, shade) => h("span", null, h(`i.shade-${shade}`), label)),
    omitted && h("span", null, `${words.counted(omitted, "quieter cell")} left out`),
  );
}
