const all = selector => [...document.querySelectorAll(selector)];
const [form, lines, cellChoice] = ["form", "#mistakes", "#cell"].map(x => document.querySelector(x));
const cards = all("article"), kinds = all("[name=kind]");
let cell = "";

// A card lists its cells of the confusion matrix, each as ROW-COLUMN.
function isChosen(card, label) {
  const cells = card.dataset.cells.split(" ");
  return label === "cell" ? cells.includes(cell) : !label || cells.some(x => x.split("-").includes(label));
}

function filter() {
  const label = form.elements.label.value, chosen = new Set(cards.filter(x => isChosen(x, label)));
  for (const box of kinds) {
    box.nextElementSibling.textContent = [...chosen].filter(x => x.dataset.kind === box.value).length;
  }
  const wanted = kinds.filter(box => box.checked).map(box => box.value);
  for (const card of cards) card.hidden = !(chosen.has(card) && wanted.includes(card.dataset.kind));
  const shown = cards.filter(card => !card.hidden);
  history.replaceState({label, cell, wanted}, "");  // For coming back to this page.
  lines.textContent = shown.map(card => card.dataset.line).join("");
  document.getElementById("shown").textContent = `${shown.length} of ${cards.length} shown.`;
}

function offerCell(chosen) {
  cell = chosen;
  const table = document.querySelector("[data-cell]").closest("table");
  const names = [...table.rows[0].cells].slice(1).map(x => x.textContent);
  const [gold, predicted] = cell.split("-").map(index => names[index]);
  cellChoice.lastChild.textContent = `gold ${gold}, predicted ${predicted}`;
  cellChoice.hidden = false;
}

function restore(state) {
  if (state.cell) offerCell(state.cell);
  form.elements.label.value = state.label;
  for (const box of kinds) box.checked = state.wanted.includes(box.value);
}

function choose(label) {
  form.elements.label.value = label;
  for (const box of kinds) box.checked = true;
  filter();
  document.getElementById("errors").scrollIntoView();
}

for (const button of all("[data-row]")) button.onclick = () => choose(button.dataset.row);
for (const button of all("[data-cell]")) button.onclick = () => {
  offerCell(button.dataset.cell);
  choose("cell");
};
document.getElementById("download").onclick = () => {
  const href = URL.createObjectURL(new Blob([lines.textContent], {type: "application/jsonl"}));
  Object.assign(document.createElement("a"), {href, download: "mistakes.jsonl"}).click();
};
form.onchange = filter;
if (history.state) restore(history.state);
filter();
