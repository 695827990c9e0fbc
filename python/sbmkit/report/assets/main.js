// Unpacks the library and the data, and ties the views together.

async function unpacked(holder) {
  const letters = atob(holder.textContent);
  const bytes = new Uint8Array(letters.length);
  for (let index = 0; index < bytes.length; index++) bytes[index] = letters.charCodeAt(index);
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
  return new Response(stream).text();
}

document.head.append(element("script", {}, await unpacked(byId("library"))));
const texts = await Promise.all([...document.querySelectorAll("script.data")].map(unpacked));
const [nodes, cells, ...attributes] = texts.map((text) => JSON.parse(text));
const tree = new Tree(nodes, cells.firstSide);
const matrix = new Matrix(cells, tree);
const members = new Members(nodes, attributes, tree, select);

async function select(item, { node, reveal } = {}) {
  if (item.isGroup) {
    const close = button("Close", () => byId("group").replaceChildren());
    byId("group").replaceChildren(...members.describe(item, node), element("p", {}, close));
    byId("group").scrollIntoView({ block: "nearest" });
    return;
  }
  byId("selection").replaceChildren(...members.describe(item, node));
  if (reveal) byId("tree").scrollIntoView();
  await Promise.all([tree.show(item), matrix.show(item)]);
}

await select(tree.root);
tree.onClick(select);
matrix.onZoom();
for (const link of document.querySelectorAll("button[data-group]")) {
  const item = (members.groups ?? tree.groups[0])[link.dataset.group];
  link.disabled = !item;
  link.onclick = () => select(item, { reveal: true });
}
byId("doubts")?.append(members.leastCertain(Number(byId("doubts").dataset.count)));
if (byId("save")) {
  byId("save").onclick = async () => saveTable(JSON.parse(await unpacked(byId("table"))), nodes.names);
  byId("save").disabled = false;
}
byId("search").oninput = ({ target }) =>
  byId("matches").replaceChildren(...members.search(target.value));
byId("search").disabled = false;
byId("status").remove();
