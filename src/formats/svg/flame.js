// Makes the flame graph interactive. It draws the frames anew from the tree in #data, so that a
// zoom shows those that were too narrow or too deep before. Names only ever go into textContent.
"use strict";

const MOST_CALLERS_SHOWN = 40;
const HTML = "http://www.w3.org/1999/xhtml";
const SVG = "http://www.w3.org/2000/svg";

const page = document.documentElement;
const byId = (id) => document.getElementById(id);
const { unit, rowHeight, graphTop, rows, whole, funcs, nodes } = JSON.parse(byId("data").textContent);

// The nodes are in pre-order, and the first stands for all. Each is four numbers in the file.
const tree = [];
for (let at = 0, path = []; at < nodes.length; at += 4) {
	const [func, depth, total, self] = nodes.slice(at, at + 4);
	const parent = path[depth - 1];
	const node = { func: funcs[func], depth, total, self, parent, index: tree.length };
	node.start = node.used = parent ? parent.used : 0;
	if (parent) parent.used += total;
	path[depth] = node;
	tree.push(node);
}

const all = tree[0];
let zoomed = all;
let matching = new Set();
const nodeOfElement = new WeakMap();

const amount = (value) => value.toLocaleString("en-US", { maximumFractionDigits: value < 1 ? 6 : 2 });
const share = (value, of) => `${(of ? (100 * value) / of : 0).toFixed(2)}%`;

function add(parent, tag, attributes = {}, text = "") {
	const html = ["div", "span", "input", "button"].includes(tag);
	const element = document.createElementNS(html ? HTML : SVG, tag);
	for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
	element.textContent = text;
	parent.append(element);
	return element;
}

const ruler = document.createElementNS(HTML, "canvas").getContext("2d");
ruler.font = getComputedStyle(page).font;

function fit(name, room) {
	const text = name.slice(0, 400);
	const width = ruler.measureText(text).width;
	if (width <= room) return text;
	const kept = Math.floor((text.length * (room - 12)) / width);
	return kept > 1 ? `${text.slice(0, kept)}…` : "";
}

function drawFrame(parent, node, row, start, size, pixels) {
	const place = { x: `${100 * start}%`, y: row * rowHeight };
	const frame = add(parent, "svg", { ...place, width: `${100 * size}%`, height: rowHeight - 1 });
	frame.classList.toggle("caller", node.depth < zoomed.depth);
	frame.classList.toggle("thin", size * pixels < 4);
	frame.classList.toggle("match", matching.has(node.func));
	add(frame, "rect", { width: "100%", height: "100%", rx: 2, fill: node.func.color });
	if (size * pixels > 24)
		add(frame, "text", { x: 4, y: rowHeight - 6 }, fit(node.func.name, size * pixels - 6));
	nodeOfElement.set(frame, node);
}

function draw() {
	const frames = document.createDocumentFragment();
	const pixels = byId("frames").width.baseVal.value;
	const firstDepth = Math.max(0, zoomed.depth - MOST_CALLERS_SHOWN);
	for (let node = zoomed; node && node.depth >= firstDepth; node = node.parent)
		drawFrame(frames, node, node.depth - firstDepth, 0, 1, pixels);

	let lastRow = zoomed.depth - firstDepth;
	for (let i = zoomed.index + 1; i < tree.length && tree[i].depth > zoomed.depth; i++) {
		const node = tree[i];
		const [row, size] = [node.depth - firstDepth, node.total / zoomed.total];
		if (size * pixels < 0.5) continue;
		lastRow = Math.max(lastRow, row);
		const start = (node.start - zoomed.start) / zoomed.total;
		if (row < rows) drawFrame(frames, node, row, start, size, pixels);
	}
	byId("frames").replaceChildren(frames);

	const bottom = graphTop + Math.min(lastRow + 1, rows) * rowHeight;
	const deeper = `${amount(lastRow + 1 - rows)} deeper levels: click a frame to go on`;
	byId("deeper").setAttribute("y", bottom + 16);
	byId("deeper").textContent = lastRow < rows ? "" : deeper;
	page.setAttribute("height", bottom + 120);
	reset.hidden = zoomed === all;
	tip.hidden = true;
}

function zoom(node) {
	zoomed = node;
	draw();
	const y = graphTop + Math.min(node.depth, MOST_CALLERS_SHOWN) * rowHeight;
	if (y < scrollY) scrollTo(0, y - innerHeight / 3);
}

// "/…/" is a regular expression; anything else is text, in any letter case.
function matcher(text) {
	try {
		const pattern = /^\/.+\/$/.test(text) && new RegExp(text.slice(1, -1));
		if (pattern) return (name) => pattern.test(name);
	} catch {
		// It is still being typed.
	}
	return (name) => name.toLowerCase().includes(text.toLowerCase());
}

function search(text) {
	const matches = matcher(text);
	const named = text ? funcs.slice(1) : [];
	matching = new Set(named.filter((func) => matches(func.name) || matches(func.library)));
	// A sample counts once, however many of its frames match.
	let [total, outerDepth] = [0, Infinity];
	for (const node of tree) {
		if (node.depth > outerDepth) continue;
		outerDepth = matching.has(node.func) ? node.depth : Infinity;
		total += matching.has(node.func) ? node.total : 0;
	}
	matched.textContent = text && `${whole ? "" : "at least "}${share(total, all.total)} matched`;
	draw();
}

function showTip(node, event) {
	tip.hidden = !node;
	if (!node) return;
	const cost = (value) => `${amount(value)} ${unit} · ${share(value, all.total)}`;
	const inZoom = node.depth > zoomed.depth && zoomed !== all;
	const lines = [
		node.func.name.slice(0, 2000),
		node.func.library,
		`Total ${cost(node.total)}${inZoom ? ` · ${share(node.total, zoomed.total)} of the zoom` : ""}`,
		`Self ${cost(node.self)}`,
	];
	tip.replaceChildren();
	for (const line of lines.filter(Boolean)) add(tip, "div", {}, line);
	const area = page.getBoundingClientRect();
	const above = event.clientY + 20 + tip.offsetHeight > innerHeight;
	const left = Math.min(event.clientX - area.left + 12, area.width - tip.offsetWidth - 8);
	tip.style.left = `${Math.max(0, left)}px`;
	tip.style.top = `${event.clientY - area.top + (above ? -12 - tip.offsetHeight : 20)}px`;
}

const bar = add(page, "foreignObject", { x: "1%", width: "98%", height: 42 });
const controls = add(bar, "div", { id: "controls" });
const matched = add(controls, "span", { id: "matched" });
const reset = add(controls, "button", { id: "reset" }, "Reset zoom");
const box = add(controls, "input", {
	id: "search",
	type: "search",
	placeholder: "Search: text or /regex/",
	"aria-label": "Search",
});
const layer = add(page, "foreignObject", { id: "tip-layer", width: "100%", height: "100%" });
const tip = add(layer, "div", { id: "tip" });

const nodeAt = (event) => nodeOfElement.get(event.target.closest?.("svg"));
addEventListener("mousemove", (event) => showTip(nodeAt(event), event));
addEventListener("click", (event) => nodeAt(event) && zoom(nodeAt(event)));
addEventListener("resize", draw);
reset.addEventListener("click", () => zoom(all));
box.addEventListener("input", () => search(box.value));
addEventListener("keydown", (event) => {
	const find = event.key === "/" || (event.key === "f" && (event.ctrlKey || event.metaKey));
	if (event.key === "Escape") {
		box.value = "";
		zoomed = all;
		search("");
	} else if (find && event.target !== box) {
		event.preventDefault();
		box.focus();
	}
});
draw();
