// The hierarchy. Each item of it is a range of the sorted nodes, from `start` up to `stop`.

const MOST_CHILDREN = 100;

class Tree {
  constructor({ levels, names }, firstSide) {
    this.names = names;
    this.firstSide = firstSide ?? 0;
    this.items = [];
    this.root = this.add({ title: "All nodes", start: 0, stop: names.length, colour: "#e4e8ec" });
    this.groups = levels.map(() => []);
    let parents = [this.root];
    for (const [height, level] of [...levels.entries()].reverse()) {
      const groups = this.occupiedGroups(level, height);
      let next = 0;
      for (const parent of parents) {
        const first = next;
        while (groups[next]?.start < parent.stop) next++;
        this.adopt(parent, groups.slice(first, next));
      }
      parents = groups;
    }
    this.blockOf = parents.flatMap((block) => Array(block.stop - block.start).fill(block));
  }

  add(item) {
    this.items.push(Object.assign(item, { id: String(this.items.length), children: [] }));
    return item;
  }

  occupiedGroups(level, height) {
    const occupied = range(0, level.sizes.length).filter((group) => level.sizes[group]);
    for (const group of occupied) {
      this.groups[height][group] = this.add({
        title: level.titles[group],
        start: level.starts[group],
        stop: level.starts[group] + level.sizes[group],
        colour: level.colours[group],
        ink: level.inks[group],
        level,
        height,
        group,
      });
    }
    return occupied.map((group) => this.groups[height][group]).sort((a, b) => a.start - b.start);
  }

  // Thousands of boxes could be neither clicked nor drawn quickly, so they go into folders.
  adopt(parent, children) {
    if (children.length <= MOST_CHILDREN) {
      parent.children = children;
      for (const child of children) child.parent = parent;
      return;
    }
    const size = Math.ceil(Math.sqrt(children.length));
    for (let first = 0; first < children.length; first += size) {
      const held = children.slice(first, first + size);
      const folder = this.add({
        title: `${held[0].title} to ${held.at(-1).group}`,
        start: held[0].start,
        stop: held.at(-1).stop,
        colour: this.root.colour,
        parent,
      });
      parent.children.push(folder);
      this.adopt(folder, held);
    }
  }

  // The two sides of a bipartite network get equal heights. Whole numbers add up exactly.
  height({ start, stop }) {
    const [first, second] = [this.firstSide, this.names.length - this.firstSide];
    const onFirst = Math.max(0, Math.min(stop, first) - start);
    return onFirst * (second || 1) + (stop - start - onFirst) * (first || 1);
  }

  leaders(item) {
    return (item.level?.leaders[item.group] ?? []).map((node) => this.names[node]);
  }

  // Draws an item with what lies under it, or a block among its siblings.
  async show(chosen) {
    const top = chosen.children.length ? chosen : chosen.parent;
    const below = top.children.flatMap((child) => child.children);
    const items = [top, ...top.children, ...(below.length <= 4 * MOST_CHILDREN ? below : [])];
    const members = (item) => this.leaders(item).map((name) => plotText(clipped(name, 24)));
    const trace = {
      type: "icicle",
      ids: items.map((item) => item.id),
      parents: items.map((item) => (item === top ? "" : item.parent.id)),
      labels: items.map((item) => item.title),
      values: items.map((item) => this.height(item)),
      text: items.map((item) => members(item).slice(0, 2).join("<br>")),
      hovertext: items.map((item) =>
        [`<b>${item.title}</b>`, counted(item.stop - item.start, "node"), ...members(item)].join("<br>"),
      ),
      texttemplate: items.map((item) =>
        8 * this.height(item) > this.height(top) ? "<b>%{label}</b><br>%{text}" : "%{label}",
      ),
      textfont: { color: items.map((item) => item.ink ?? "black") },
      hoverinfo: "text",
      hoverlabel: { bgcolor: "white", font: { color: "black" } },
      branchvalues: "total",
      sort: false,
      leaf: { opacity: 1 },
      pathbar: { visible: false },
      textposition: "middle center",
      marker: {
        colors: items.map((item) => item.colour),
        line: {
          color: items.map((item) => (item === chosen && item !== top ? "black" : "white")),
          width: items.map((item) => (item === chosen ? 3 : 0.5)),
        },
      },
    };
    const layout = {
      margin: { l: 2, r: 2, t: 2, b: 2 },
      font: PLOT_FONT,
      uniformtext: { minsize: 11, mode: "hide" },
    };
    this.top = top;
    await Plotly.react("tree", [trace], layout, PLOT_CONFIG);
  }

  // A click on the leftmost box goes up, as in any such chart.
  onClick(select) {
    byId("tree").on("plotly_icicleclick", ({ points }) => {
      const item = this.items[points[0].id];
      select(item === this.top ? (item.parent ?? item) : item);
      return false;
    });
  }
}
