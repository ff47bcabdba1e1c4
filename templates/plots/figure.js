// One set of listeners serves every figure of the page. They choose a stop, and show what is stored for it.
(() => {
  if (document.symcalFigures) return;
  const parsed = (document.symcalFigures = new WeakMap());

  function stopsOf(figure) {
    if (!parsed.has(figure)) parsed.set(figure, JSON.parse(figure.dataset.stops));
    return parsed.get(figure);
  }

  function show(figure, place) {
    const { values, shown } = stopsOf(figure)[place];
    figure.dataset.stop = place;
    figure.querySelectorAll("dd").forEach((row, k) => {
      if (row.textContent !== values[k]) row.textContent = values[k];
    });
    for (const panel of figure.querySelectorAll("[data-panel]")) {
      const paths = (shown.marks[panel.dataset.panel] || []).map((attributes) => {
        const path = document.createElementNS(panel.namespaceURI, "path");
        for (const [name, value] of Object.entries(attributes)) path.setAttribute(name, value);
        return path;
      });
      panel.querySelector("g").replaceChildren(...paths);
    }
    const slider = figure.querySelector("input");
    if (slider) {
      slider.value = place;
      slider.setAttribute("aria-valuetext", values[0]);
    }
  }

  function follow(figure, panel, event) {
    const { x, y } = new DOMPoint(event.clientX, event.clientY).matrixTransform(panel.getScreenCTM().inverse());
    const distances = stopsOf(figure).map(({ shown }) => {
      const spot = shown.spots[panel.dataset.panel];
      return spot ? Math.hypot(spot[0] - x, (spot[1] ?? y) - y) : Infinity;
    });
    const least = Math.min(...distances);
    if (least < Infinity) show(figure, distances.indexOf(least));
  }

  function on(type, selector, handle) {
    const listener = (event) => {
      const part = event.composedPath()[0].closest?.(`.symcal-figure ${selector}`);
      if (part) handle(part.closest(".symcal-figure"), part, event);
    };
    document.addEventListener(type, listener, true);
  }

  on("input", "input", (figure, slider) => show(figure, Number(slider.value)));
  on("pointerdown", "[data-panel]", (figure, panel, event) => {
    if (event.button) return;
    panel.setPointerCapture(event.pointerId);
    // A finger on a plot may be about to scroll the page.
    if (event.pointerType !== "touch" || panel.hasAttribute("tabindex")) follow(figure, panel, event);
  });
  for (const type of ["pointermove", "pointerup"]) {
    on(type, "[data-panel]", (figure, panel, event) => {
      if (panel.hasPointerCapture(event.pointerId)) follow(figure, panel, event);
    });
  }
  on("keydown", "[data-panel]", (figure, panel, event) => {
    const place = stopsOf(figure)[figure.dataset.stop].shown.moves[event.key];
    if (place === undefined || event.altKey || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    event.stopPropagation();
    show(figure, place);
  });
})();
