// The adjacency matrix, binned anew for each view so that zooming reaches single edges.

const MOST_BINS = 300;
const MOST_BORDERS = 80;
const MOST_NAMED = 45;
const MOST_TICKS = 24;
const UNOBSERVED_KEY = {
  text: "unobserved", showarrow: false, xref: "paper", yref: "paper", x: 0.5, y: 0, yanchor: "top", yshift: -5,
};

class Matrix {
  constructor(cells, tree) {
    Object.assign(this, cells, { tree, nNodes: tree.names.length });
    this.edges = this.unpacked(cells);
    this.unobserved = this.unpacked(cells.unobserved);
    // The number of nonrespondents before each node.
    this.silentBefore = new Uint32Array(this.nNodes + 1);
    for (const node of this.nonrespondents) this.silentBefore[node + 1] = 1;
    for (let node = 0; node < this.nNodes; node++) this.silentBefore[node + 1] += this.silentBefore[node];
    this.twoSides = this.firstSide > 0 && this.firstSide < this.nNodes;
    this.allRows = [0, this.twoSides ? this.firstSide : this.nNodes];
    this.allColumns = [this.twoSides ? this.firstSide : 0, this.nNodes];
  }

  unpacked({ gaps, sums }) {
    const width = Math.ceil(this.nNodes / this.step);
    const [rows, columns] = [new Uint32Array(gaps.length), new Uint32Array(gaps.length)];
    let cell = 0;
    gaps.forEach((gap, index) => {
      cell += gap;
      rows[index] = Math.floor(cell / width);
      columns[index] = cell % width;
    });
    return { rows, columns, sums };
  }

  // An item's own edges; in a bipartite network, its edges to the whole other side.
  show(item) {
    const within = ([low, high]) =>
      item.start < high && item.stop > low
        ? [Math.max(low, item.start), Math.min(high, item.stop)]
        : [low, high];
    return this.draw(within(this.allRows), within(this.allColumns));
  }

  onZoom() {
    byId("matrix").on("plotly_relayout", (change) => {
      if (!Object.keys(change).some((key) => key.includes("range"))) return;
      const { xaxis, yaxis } = byId("matrix").layout;
      const whole = (axis, [low, high]) => {
        const start = Math.min(high - 1, Math.max(low, Math.floor(Math.min(...axis.range))));
        return [start, Math.max(start + 1, Math.min(high, Math.ceil(Math.max(...axis.range))))];
      };
      this.draw(whole(yaxis, this.allRows), whole(xaxis, this.allColumns));
    });
    byId("matrix").on("plotly_doubleclick", () => this.draw(this.allRows, this.allColumns));
  }

  // Equal bins of whole cells that cover a range of nodes.
  bins([start, stop]) {
    const first = Math.floor(start / this.step);
    const cells = Math.ceil(stop / this.step) - first;
    const size = Math.ceil(cells / MOST_BINS);
    const count = Math.ceil(cells / size);
    const edges = range(0, count + 1).map((bin) =>
      Math.min(this.nNodes, (first + Math.min(cells, bin * size)) * this.step),
    );
    const of = (cell) => (cell >= first && cell < first + cells ? ((cell - first) / size) | 0 : -1);
    return { count, edges, of, single: size * this.step === 1 };
  }

  totals({ rows, columns, sums }, down, across) {
    const totals = range(0, down.count).map(() => new Float64Array(across.count));
    const add = (row, column, value) => {
      if (row >= 0 && column >= 0) totals[row][column] += value;
    };
    const mirrored = !this.directed && !this.twoSides;
    for (let index = 0; index < sums.length; index++) {
      add(down.of(rows[index]), across.of(columns[index]), sums[index]);
      if (mirrored) add(down.of(columns[index]), across.of(rows[index]), sums[index]);
    }
    return totals;
  }

  // Of the observed pairs in each bin; null if it has pairs and none was observed.
  means(down, across) {
    const listed = this.totals(this.unobserved, down, across);
    const all = (start, stop) => Math.max(0, stop - start);
    const silent = (start, stop) => Math.max(0, this.silentBefore[stop] - this.silentBefore[start]);
    const unasked = this.directed && !this.twoSides ? all : silent;
    return this.totals(this.edges, down, across).map((line, row) =>
      Array.from(line, (sum, column) => {
        const [top, bottom] = [down.edges[row], down.edges[row + 1]];
        const [left, right] = [across.edges[column], across.edges[column + 1]];
        const pairs = (sources, targets) =>
          sources(top, bottom) * targets(left, right) - sources(Math.max(top, left), Math.min(bottom, right));
        const possible = pairs(all, all);
        const observed = possible - pairs(silent, unasked) - listed[row][column];
        return possible > 0 && observed <= 0 ? null : sum / Math.max(1, observed);
      }),
    );
  }

  // The groups of each level that a range of nodes meets, finest first.
  groupsIn([start, stop]) {
    return this.tree.groups.map((groups) =>
      groups.filter((item) => item.start < stop && item.stop > start),
    );
  }

  axis(nodes) {
    const [start, stop] = nodes;
    const style = { zeroline: false, showgrid: false, ticks: "", showline: true, mirror: true };
    Object.assign(style, { linecolor: "#9aa3ad", automargin: true, tickfont: { size: 10 } });
    if (stop - start <= MOST_NAMED) {
      const ticktext = this.tree.names.slice(start, stop).map((name) => plotText(clipped(name, 22)));
      return { ...style, ticktext, tickvals: range(start, stop).map((node) => node + 0.5) };
    }
    const levels = this.groupsIn(nodes);
    const groups = levels.find((items) => items.length <= MOST_BORDERS) ?? levels.at(-1);
    const tickvals = [];
    const ticktext = [];
    for (const item of groups) {
      const middle = (Math.max(start, item.start) + Math.min(stop, item.stop)) / 2;
      if (middle - (tickvals.at(-1) ?? -Infinity) < (stop - start) / MOST_TICKS) continue;
      tickvals.push(middle);
      ticktext.push(String(item.group));
    }
    const noun = `${groups[0].level.noun}s`;
    return { ...style, tickvals, ticktext, tickangle: 0, title: { text: noun, standoff: 4 } };
  }

  borders(rows, columns) {
    const box = (item, [y0, y1], [x0, x1]) => ({
      type: "rect", x0, x1, y0, y1,
      line: { color: item.colour, width: item.height ? 2 : 1 },
    });
    const few = (nodes) => this.groupsIn(nodes).filter((items) => items.length <= MOST_BORDERS).flat();
    const span = (item) => [item.start, item.stop];
    if (!this.twoSides) return few(rows).map((item) => box(item, span(item), span(item)));
    return [
      ...few(rows).map((item) => box(item, span(item), columns)),
      ...few(columns).map((item) => box(item, rows, span(item))),
    ];
  }

  async draw(rows, columns) {
    const [down, across] = [this.bins(rows), this.bins(columns)];
    const z = this.means(down, across);
    const values = z.flat().filter(Boolean);
    const sizes = Float64Array.from(values, Math.abs).sort();
    const darkest = sizes[Math.floor(0.98 * sizes.length)] ?? 1;
    const signed = values.some((value) => value < 0);
    const even = this.dense && darkest < 10 * sizes[sizes.length >> 1];
    // The background shows through the unobserved cells, in a colour that the scale lacks.
    const unseen = z.some((line) => line.includes(null)) && (signed ? "#a9a9a9" : "#ecd9a0");
    const single = down.single && across.single;
    const unweighted = single ? "edge" : "share of pairs joined";
    const meaning = this.weighted ? (single ? "weight" : "mean weight of a pair") : unweighted;
    const titles = ({ edges, single }) =>
      edges.slice(0, -1).map((node) =>
        single ? plotText(clipped(this.tree.names[node], 40)) : this.tree.blockOf[node].title,
      );
    const acrossTitles = titles(across);
    const joint = this.directed && !this.twoSides ? " → " : " – ";
    const trace = {
      type: "heatmap",
      z,
      x: across.edges,
      y: down.edges,
      text: titles(down).map((row) => acrossTitles.map((column) => row + joint + column)),
      hovertemplate: `%{text}<br>${meaning}: %{z:.3~r}<extra></extra>`,
      hoverongaps: false,
      zmin: signed ? -darkest : 0,
      zmax: darkest,
      // The steep start keeps the lightest edges visible.
      colorscale: signed
        ? [[0, "#2166ac"], [0.5, "white"], [1, "#b2182b"]]
        : even
          ? [[0, "white"], [1, "#111111"]]
          : [[0, "white"], [0.01, "#dcdcdc"], [0.25, "#808080"], [1, "#111111"]],
      showscale: this.weighted || !single,
      colorbar: { thickness: 10, outlinewidth: 0.5, title: { text: meaning, side: "right" } },
    };
    const layout = {
      margin: { l: 10, r: 10, t: 10, b: unseen ? 26 : 4 },
      plot_bgcolor: unseen || "white",
      annotations: unseen ? [{ ...UNOBSERVED_KEY, bgcolor: unseen }] : [],
      font: PLOT_FONT,
      xaxis: { ...this.axis(columns), range: [...columns], side: "top" },
      yaxis: { ...this.axis(rows), range: [rows[1], rows[0]] },
      shapes: this.borders(rows, columns),
    };
    await Plotly.react("matrix", [trace], layout, { ...PLOT_CONFIG, doubleClick: false });
  }
}
