// The table of nodes as a CSV file. Python has quoted and guarded every field.

function saveTable({ header, places, names, values }, shownNames) {
  const rows = values.split("\n");
  const lines = places.map((place, node) => `${names[node] ?? shownNames[place]}${rows[node]}\n`);
  const href = URL.createObjectURL(new Blob([header, lines.join("")], { type: "text/csv" }));
  element("a", { href, download: "nodes.csv" }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
