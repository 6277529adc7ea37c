"use strict";
// Draws the passages' bands in the margin, and steps through the passages in focus or a search's matches.

{
  const LANES = 4;
  const all = (selector, within = document) => [...within.querySelectorAll(selector)];

  // From the top of the first element's first line to the bottom of the last one's last, within the viewport.
  const extent = (elements) => ({
    top: elements[0].getBoundingClientRect().top,
    bottom: elements.at(-1).getBoundingClientRect().bottom,
  });

  const addBand = (article, { top, bottom }, className) => {
    const band = Object.assign(document.createElement("span"), { className: `band ${className}`, ariaHidden: "true" });
    Object.assign(band.style, { top: `${top}px`, height: `${bottom - top}px` });
    return article.appendChild(band);
  };

  // A chapter's band runs on over neighboring lines, in the first lane that is free.
  const bandsOf = (article) => {
    const origin = article.getBoundingClientRect().top;
    const bands = [];
    const latest = {};
    for (const piece of all("[data-bands]", article)) {
      const { top, bottom } = piece.getBoundingClientRect();
      for (const chapter of piece.dataset.bands.split(" ")) {
        if (latest[chapter]?.bottom + 12 >= top - origin) latest[chapter].bottom = bottom - origin;
        else bands.push((latest[chapter] = { chapter, top: top - origin, bottom: bottom - origin }));
      }
    }
    const freeFrom = Array(LANES).fill(-Infinity);
    for (const band of bands) {
      band.lane = freeFrom.findIndex((end) => end <= band.top);
      if (band.lane >= 0) freeFrom[band.lane] = band.bottom;
    }
    return bands.filter((band) => band.lane >= 0);
  };

  // Each stop is the pieces of one passage or match.
  let stepper, stops, current;

  const drawBands = () => {
    all(".band").forEach((band) => band.remove());
    // All are measured before any is added, so that the page is laid out only once.
    for (const [article, bands] of all(".reading article").map((each) => [each, bandsOf(each)])) {
      for (const { chapter, lane, ...lines } of bands) {
        const band = addBand(article, lines, chapter);
        band.style.setProperty("--lane", lane);
        band.title = document.querySelector(`.legend .menu .${chapter}`)?.parentElement.title ?? "";
      }
    }
    const article = stops[current]?.[0].closest("article.focused");
    if (article) {
      const [{ top, bottom }, origin] = [extent(stops[current]), article.getBoundingClientRect().top];
      addBand(article, { top: top - origin, bottom: bottom - origin }, "current");
    }
  };

  // The part of the viewport that the bar leaves free. On a phone the bar is at the bottom.
  const inSight = () => {
    const bar = stepper.parentElement.getBoundingClientRect();
    return bar.bottom >= innerHeight - 1 ? { top: 0, bottom: bar.top } : { top: bar.bottom, bottom: innerHeight };
  };

  const show = (index, piece = stops[index][0]) => {
    all(".current").forEach((each) => each.classList.remove("current"));
    current = index;
    stops[index].forEach((each) => each.classList.add("current"));
    piece.focus({ preventScroll: true });
    scrollBy(0, piece.getBoundingClientRect().top - innerHeight / 3);
    const [place, total] = [Number(stepper.dataset.earlier) + index + 1, Number(stepper.dataset.stops)];
    stepper.querySelector("output").value = `${place.toLocaleString("en")} of ${total.toLocaleString("en")}`;
    const [previous, next] = all("button", stepper);
    [previous.ariaDisabled, next.ariaDisabled] = [place === 1, place === total];
    drawBands();
  };

  // From the current stop while it is in sight, and otherwise from where the reader has scrolled to.
  const following = (by) => {
    const sight = inSight();
    const [isBelowTop, isAboveBottom] = [(stop) => extent(stop).bottom > sight.top, (stop) => extent(stop).top < sight.bottom];
    if (stops[current] && isBelowTop(stops[current]) && isAboveBottom(stops[current])) return current + by;
    return by > 0 ? stops.findIndex(isBelowTop) : stops.findLastIndex(isAboveBottom);
  };

  const step = (by) => {
    const index = following(by);
    const otherPage = document.querySelector(by > 0 ? "a[rel=next]" : "a[rel=prev]");
    if (stops[index]) show(index);
    else if (otherPage) location.assign(otherPage.href + (by > 0 ? "#first" : "#last"));
    else if (stops.length) show(by > 0 ? stops.length - 1 : 0);
  };

  const resizes = new ResizeObserver(drawBands);

  const start = () => {
    stepper = document.querySelector(".stepper");
    stops = all("article").flatMap((each) => Object.values(Object.groupBy(all("[data-stop]", each), (piece) => piece.dataset.stop)));
    current = stops.findIndex((stop) => stop[0].classList.contains("current"));
    resizes.disconnect();
    all(".reading article").forEach((each) => resizes.observe(each));
    for (const button of all(".stepper button")) {
      button.hidden = false;
      button.onclick = () => step(Number(button.value));
    }
  };

  const onKey = (event) => {
    const by = { n: 1, p: -1 }[event.key];
    const isTyped = event.target.closest("input:not([type=checkbox]), select, textarea, [contenteditable]");
    if (stepper && by && !isTyped && !event.ctrlKey && !event.metaKey && !event.altKey) step(by);
  };

  start();
  document.addEventListener("msc:content", start);
  document.addEventListener("keydown", onKey);
  // After a reload, or a click beside the frame, it is Airflow's page that gets the keys.
  window.addEventListener("pageshow", () => airflow?.addEventListener("keydown", onKey));
  window.addEventListener("pagehide", () => airflow?.removeEventListener("keydown", onKey));
  window.addEventListener("load", () => {
    const piece = { "#first": stops[0]?.[0], "#last": stops.at(-1)?.[0], "#match": document.getElementById("match") }[location.hash];
    if (piece) show(stops.findIndex((stop) => stop.includes(piece)), piece);
  });
}
