"use strict";
// Every text reaches the page through fill, as a text node.

const byId = id => document.getElementById(id);

// Spells out control characters, and those that hide or reorder text. text.go does the same.
const visible = text => text.replace(/(?![\n\t\u200c\u200d])[\p{Cc}\p{Cf}\p{Zl}\p{Zp}]/gu,
  c => "\\u" + c.codePointAt(0).toString(16).padStart(4, "0"));

// Children that are empty, zero or false are left out, so that `test && child` reads as a condition.
function fill(node, ...children) {
  for (const child of children.flat(Infinity)) {
    if (child) node.append(child instanceof Node ? child : visible(String(child)));
  }
  return node;
}

function attributes(node, values) {
  for (const [name, value] of Object.entries(values)) node.setAttribute(name, value);
  return node;
}

// el("p.dim", "text") is <p class="dim">text</p>.
function el(name, ...children) {
  const [tag, ...classes] = name.split(".");
  const node = document.createElement(tag);
  if (classes.length) node.className = classes.join(" ");
  return fill(node, children);
}

const svg = (tag, values, ...children) =>
  fill(attributes(document.createElementNS("http://www.w3.org/2000/svg", tag), values), children);

const link = (name, href, ...children) => attributes(el(name, children), { href });

function button(name, action, ...children) {
  const node = el(name, children);
  node.addEventListener("click", action);
  return node;
}

// Draws a long list a page at a time.
function paged(items, size, draw, into) {
  let shown = 0;
  const more = button("button.more", () => next()?.querySelector("a, button")?.focus());
  function next() {
    const nodes = items.slice(shown, shown += size).map(draw);
    fill(into, nodes);
    more.textContent = `Show more (${items.length - shown} left)`;
    more.hidden = shown >= items.length;
    return nodes[0];
  }
  next();
  return [into, more];
}

const badge = verdict => el("span.badge." + verdict, verdict);
const plural = (n, noun) => `${n} ${noun}${n === 1 ? "" : "s"}`;
const json = value => JSON.stringify(value ?? null, null, 1).replace(/,\n */g, ", ").replace(/\n */g, "");

// A value on one line. A long one opens.
function code(value) {
  const text = json(value);
  if (text.length <= 220) return el("code", text);
  return el("details.long", el("summary", el("code", text.slice(0, 160) + "…")), el("pre", JSON.stringify(value, null, 2)));
}
