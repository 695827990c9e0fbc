// Tables of nodes, and what is said of the chosen block or group.

class Members {
  constructor(nodes, attributes, tree, select) {
    Object.assign(this, nodes, { attributes, tree, select, silent: new Set(nodes.silent) });
    // The groups of the consensus, if they lead. Unlike blocks, they are no ranges of nodes.
    const level = (this.consensus = nodes.groups);
    this.groups = level?.titles.map((title, group) => (
      { title, group, level, colour: level.colours[group], isGroup: true }
    ));
  }

  link(item, text = item.title, node = undefined) {
    const swatch = coloured("span", "swatch", item.colour);
    return element("span", {}, swatch, button(text, () => this.select(item, { node, reveal: true })));
  }

  // A title and a cell's content for each column.
  columns() {
    const partition = (noun, itemOf, percent) => [
      [noun, (node) => this.link(itemOf(node), itemOf(node).level.names[itemOf(node).group], node)],
      ...(percent ? [[`${this.groups ? noun : ""} certainty`.trim(), (node) => `${percent[node]}%`]] : []),
    ];
    const { codes, nodePercent } = this.consensus ?? {};
    return [
      ["node", (node) => this.names[node]],
      ...(this.groups ? partition("group", (node) => this.groups[codes[node]], nodePercent) : []),
      ...partition("block", (node) => this.tree.blockOf[node], this.percent),
      ...(this.complete ? [] : [["degree", (node) => number(this.degrees[node])]]),
      ...(this.strengths ? [["strength", (node) => this.strengths[node].toLocaleString("en", { maximumSignificantDigits: 3 })]] : []),
      ...(this.silent.size ? [["responded", (node) => (this.silent.has(node) ? "no" : "yes")]] : []),
      ...this.attributes.map(({ title, values }) => [title, (node) => values[node]]),
    ];
  }

  table(nodes, chosen) {
    const columns = this.columns();
    return longTable(columns.map(([title]) => title), nodes, (node) => {
      const cells = columns.map(([, cellOf]) => cellOf(node));
      const className = node === chosen ? "chosen" : "";
      return element("tr", { className }, ...cells.map((cell) => element("td", {}, cell)));
    });
  }

  // Whole names first, then those that start with the text. Case and accents do not count.
  search(text) {
    const plain = (name) => name.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase();
    const wanted = plain(text.trim());
    if (!wanted) return [];
    this.plainNames ??= this.names.map(plain);
    const ranks = [[], [], []];
    this.plainNames.forEach((name, node) => {
      const place = name.indexOf(wanted);
      if (place >= 0) ranks[name === wanted ? 0 : place === 0 ? 1 : 2].push(node);
    });
    const found = ranks.flat();
    const note = element("p", { className: "note" }, `${counted(found.length, "node")} found`);
    return found.length ? [note, this.table(found)] : [note];
  }

  leastCertain(count) {
    const linked = range(0, this.names.length).filter((node) => this.degrees[node]);
    const percent = this.consensus?.nodePercent ?? this.percent;
    return this.table(linked.sort((a, b) => percent[a] - percent[b]).slice(0, count));
  }

  describe(item, chosen) {
    const path = [item.title];
    for (let above = item.parent; above; above = above.parent) path.unshift(this.link(above), " › ");
    const nodes = item.isGroup
      ? range(0, this.names.length).filter((node) => this.consensus.codes[node] === item.group)
      : range(item.start, item.stop);
    const classified = this.attributes.filter(({ codes }) => codes);
    if (this.groups && !item.isGroup) {
      classified.unshift({ ...this.consensus, title: "group", classes: this.consensus.names });
    }
    const sizes = this.strengths ?? this.degrees;
    nodes.sort((a, b) => (b === chosen) - (a === chosen) || sizes[b] - sizes[a]);
    return [
      element("h3", {}, ...path),
      element("p", {}, ...this.facts(item, nodes.length)),
      ...classified.map((each) => this.makeUp(each, nodes)),
      this.table(nodes, chosen),
    ];
  }

  facts({ level, height, group, isGroup }, size) {
    const parts = [counted(size, "node")];
    if (level && this.percent) parts.push(`, with a mean certainty of ${level.percent[group]}%`);
    for (const [place, [word, other, amount]] of (level?.partners[group] ?? []).entries()) {
      parts.push(place ? ", " : `. ${this.tiesTitle}: `, `${amount} ${word}`);
      if (word === "inside") continue;
      const peers = isGroup ? this.groups : this.tree.groups[height];
      parts.push(" ", this.link(peers[other], `${level.noun} ${other}`));
    }
    return [...parts, "."];
  }

  makeUp({ title, codes, classes, colours }, nodes) {
    const counts = classes.map(() => 0);
    for (const node of nodes) counts[codes[node]]++;
    const held = range(0, classes.length).filter((code) => counts[code]);
    held.sort((a, b) => counts[b] - counts[a]);
    const bar = element("div", { className: "bar" });
    const key = element("p", { className: "note key" }, element("span", {}, element("b", {}, title)));
    for (const code of held) {
      bar.appendChild(coloured("div", "", colours[code])).style.flex = counts[code];
      const swatch = coloured("span", "swatch", colours[code]);
      key.append(element("span", {}, swatch, `${classes[code]} (${number(counts[code])})`));
    }
    return element("div", {}, bar, key);
  }
}
