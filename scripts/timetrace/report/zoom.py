# SPDX-License-Identifier: GPL-2.0
"""The page's one script, which zooms and pans the figures of drawings.py.

It is the same for every page, so that the page's policy can allow it by its hash and forbid any
other.  It reads its data from the figures, and writes text only as text.
"""

SCRIPT = r"""
"use strict";
function add(parent, tag, attributes, text = "") {
  const node = document.createElementNS(parent.namespaceURI, tag);
  for (const name in attributes) node.setAttribute(name, attributes[name]);
  node.textContent = text;
  parent.append(node);
}

function time(ns) {
  const [unit, size] = [["s", 1e9], ["ms", 1e6], ["us", 1e3]].find(u => ns >= u[1]) || ["ns", 1];
  return ns ? `${+(ns / size).toPrecision(15)} ${unit}` : "0";
}

for (const figure of document.querySelectorAll("figure")) {
  const find = selector => figure.querySelector(selector);
  const svg = find("svg"), axis = find(".axis"), labels = find(".labels");
  const [length, margin, letter] = svg.dataset.sizes.split(" ").map(Number);
  const height = svg.viewBox.baseVal.height;
  const items = [...svg.querySelectorAll("[data-ns]")].map(node => {
    const [start, end = start] = node.dataset.ns.split(" ").map(Number);
    return {node, start, end, shown: true, label: node.textContent.replace(/: [^:]*$/, ""),
            sort: `${node.getAttribute("y") || node.getAttribute("d")} ${node.classList[0]}`};
  });
  let from = 0, span = length, room = 1, pointer = 0;
  const x = ns => margin + room * Math.min(Math.max((ns - from) / span, 0), 1);

  function place({node, left, width, label}) {
    const letters = Math.floor((width - 5) / letter);
    if (node.tagName === "path") return node.setAttribute("transform", `translate(${left})`);
    node.setAttribute("x", left);
    node.setAttribute("width", Math.max(width, node.matches(".culprit") ? 2 : 0.4));
    node.classList.toggle("wide", width > 4);
    if (letters >= Math.min(label.length, 4))
      add(labels, "text", {x: left + 3, y: +node.getAttribute("y") + 13,
                           class: node.matches(".culprit") ? "light" : ""},
          label.length > letters ? label.slice(0, letters - 1) + "\u2026" : label);
  }

  function draw() {
    room = Math.max(svg.clientWidth - 2 * margin, 1);
    svg.setAttribute("viewBox", `0 0 ${room + 2 * margin} ${height}`);
    labels.replaceChildren();
    // For speed, one bar stands for all the thin ones of its row and style that begin in a pixel.
    const drawn = new Map();
    for (const item of items) {
      if (item.end < from || item.start > from + span) continue;
      item.left = x(item.start);
      item.width = x(item.end) - item.left;
      const key = item.width < 1 ? `${item.sort} ${Math.floor(item.left)}` : item;
      if (drawn.has(key)) drawn.get(key).width += item.width;
      else drawn.set(key, item);
    }
    const visible = new Set(drawn.values());
    for (const item of items) {
      const shown = visible.has(item);
      if (shown !== item.shown) item.node.style.display = shown ? "" : "none";
      item.shown = shown;
      if (shown) place(item);
    }
    find("output").textContent = `${time(+span.toPrecision(3))} of ${time(+length.toPrecision(3))}`;
    if (!axis) return;
    const least = Math.max(span * 110 / room, 1), power = 10 ** Math.floor(Math.log10(least));
    const step = power * [1, 2, 5, 10].find(factor => power * factor >= least);
    axis.replaceChildren();
    for (let n = Math.ceil(from / step); n * step <= from + span; n++) {
      add(axis, "path", {d: `M${x(n * step)} 16V${height}`});
      add(axis, "text", {x: x(n * step), y: 13, "text-anchor": "middle"}, time(n * step));
    }
  }

  // Zoom about a place from 0 to 1, and pan by a share of the view.  False if nothing changes.
  function move(factor, shift = 0, about = 0.5) {
    const wanted = Math.min(Math.max(span * factor, 10), length);
    const start = Math.max(Math.min(from + about * (span - wanted) + shift * span,
                                    length - wanted), 0);
    if (start === from && wanted === span) return false;
    [from, span] = [start, wanted];
    draw();
    return true;
  }

  const keys = new Map([["+", [0.5]], ["=", [0.5]], ["-", [2]], ["0", [Infinity]],
                        ["ArrowLeft", [1, -0.2]], ["ArrowRight", [1, 0.2]]]);
  for (const button of figure.querySelectorAll("button"))
    button.onclick = () => move(...keys.get(button.value));
  figure.onkeydown = event => {
    if (keys.has(event.key) && !(event.ctrlKey || event.metaKey || event.altKey)) {
      move(...keys.get(event.key));
      event.preventDefault();
    }
  };
  svg.addEventListener("wheel", event => {
    const about = (event.clientX - svg.getBoundingClientRect().left - margin) / room;
    const pixels = event.deltaMode ? 30 : 1;
    if (move(2 ** (event.deltaY * pixels / 200), event.deltaX * pixels / room, about))
      event.preventDefault();
  }, {passive: false});
  svg.onpointerdown = event => { pointer = event.clientX; };
  svg.onpointermove = event => {
    if (event.buttons === 1) move(1, (pointer - event.clientX) / room);
    pointer = event.clientX;
  };
  addEventListener("resize", draw);
  figure.className = "live";
  draw();
}
"""
