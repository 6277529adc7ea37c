"use strict";
// Posts every form without leaving the page, so that what was typed outlasts an ended login or any other failure.
// It is never put in the browser's storage, nor unencrypted in its history: a browser writes both to disk.

{
  const { mostBytes, signIn } = document.body.dataset;
  // Each <main> that this page has shown, by the id in its history entry. Back puts one in place again, as it was left.
  const shown = new Map();
  let entry;

  // A page may offer a request that brings its content back after a reload. The server has encrypted it.
  const restoreOf = (content) => content.querySelector("[data-restore]")?.dataset.restore;

  const remember = (method) => {
    entry = { id: Math.random(), restore: restoreOf(document) };
    shown.set(entry.id, document.querySelector("main"));
    history[method](entry, "");
  };

  const show = (main) => {
    document.querySelector("main").replaceWith(main);
    document.dispatchEvent(new Event("msc:content"));
  };

  const say = (place, ...message) => {
    const alert = Object.assign(document.createElement("p"), { className: "card notice failure", role: "alert" });
    alert.append(...message);
    place.after(alert);
    alert.scrollIntoView({ block: "nearest" });
  };

  const signInLink = () => {
    const linkIn = (page) => Object.assign(page.createElement("a"), { href: signIn, target: "_blank" });
    const link = linkIn(document);
    link.textContent = "Sign in again in a new tab";
    // Airflow's frame opens no tabs, so there the link is followed from Airflow's page.
    if (airflow) link.onclick = () => { linkIn(airflow).click(); return false; };
    return link;
  };

  // Returns the new <main>, if the answer has one. A failure is explained after `place`.
  const post = async (address, body, place) => {
    document.querySelector(".failure")?.remove();
    if (body.length > mostBytes) {
      return say(place, `This is over the viewer's limit of ${Number(mostBytes).toLocaleString("en")} bytes. For a longer note, use msc annotate.`);
    }
    let response, text;
    try {
      const headers = { "Content-Type": "application/x-www-form-urlencoded", "MSC-In-Place": "1" };
      response = await fetch(address, { method: "POST", headers, body });
      text = await response.text();
    } catch {
      return say(place, "The server did not answer. What you entered is still here: try again.");
    }
    if (response.status === 401) return say(place, "Your login has ended. ", signInLink(), ", then come back and send this again.");
    if (!response.ok) {
      const isOurs = response.headers.get("Content-Type")?.startsWith("text/plain");
      return say(place, isOurs ? text : `The server failed (status ${response.status}). Try again.`);
    }
    if (response.status !== 204) return new DOMParser().parseFromString(text, "text/html").querySelector("main");
    const next = new URL(response.headers.get("Location"), address);
    const onlyScrolls = next.hash && next.href.split("#")[0] === location.href.split("#")[0];
    location.assign(next);
    if (onlyScrolls) location.reload();
  };

  document.addEventListener("submit", async (event) => {
    const { target: form, submitter } = event;
    if (event.defaultPrevented || form.getAttribute("method") !== "post") return;
    event.preventDefault();
    if (form.ariaBusy) return;
    form.ariaBusy = "true";
    const address = new URL(submitter?.getAttribute("formaction") ?? form.getAttribute("action"), location);
    const place = submitter && !form.contains(submitter) ? submitter : form;
    const main = await post(address, String(new URLSearchParams(new FormData(form, submitter))), place);
    form.ariaBusy = null;
    if (!main) return;
    // So that the form's own entry can be restored too.
    entry.restore = restoreOf(document) ?? restoreOf(main);
    history.replaceState(entry, "");
    show(main);
    remember("pushState");
    window.scrollTo(0, 0);
  });

  const arrive = async (state) => {
    entry = state;
    let main = shown.get(state.id);
    if (!main && state.restore) main = await post(location.href, state.restore, document.querySelector("main h1"));
    if (entry !== state) return;
    if (main && !document.contains(main)) show(main);
    shown.set(state.id, document.querySelector("main"));
  };

  // A link within the page makes an entry with no state.
  window.addEventListener("popstate", ({ state }) => (state ? arrive(state) : history.replaceState(entry, "")));
  if (history.state) arrive(history.state);
  else remember("replaceState");
}
