// Zooms a flame graph. It only moves classes and copies text: no name is ever read as code.
for (const graph of document.querySelectorAll(".flame")) {
  const detail = graph.querySelector(".detail");
  const hint = detail.textContent;
  const zoomTo = (node) => {
    for (const each of graph.querySelectorAll(".zoomed")) each.classList.remove("zoomed");
    for (; node; node = node.parentElement.closest(".node")) node.classList.add("zoomed");
  };
  const describe = (event) => {
    const bar = event.target.closest("button");
    detail.textContent = bar ? `${bar.textContent} · ${bar.dataset.detail}` : hint;
  };
  graph.addEventListener("click", (event) => {
    const bar = event.target.closest("button");
    if (bar) zoomTo(bar.parentElement);
  });
  graph.addEventListener("keydown", (event) => event.key === "Escape" && zoomTo(null));
  graph.addEventListener("mouseover", describe);
  graph.addEventListener("focusin", describe);
  graph.addEventListener("mouseleave", describe);
}
