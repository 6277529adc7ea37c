"use strict";
// Offers an editor to mend the color of the words that they select in a note, or of the mark that they click.

{
  const offer = (clicked) => {
    const form = document.querySelector("form.mend");
    if (!form || form.contains(clicked ?? document.activeElement)) return;
    const selection = getSelection();
    const selected = selection.anchorNode?.parentElement?.closest(".note") ? String(selection) : "";
    const words = (selected || clicked?.closest(".note mark")?.textContent || "").replace(/\s+/g, " ").trim();
    if (!words && !clicked) return;
    form.hidden = !words || words.length > form.wording.maxLength;
    form.wording.value = words;
  };
  document.addEventListener("click", ({ target }) => offer(target));
  // A touch screen or a keyboard selects with no click.
  document.addEventListener("selectionchange", () => offer(null));

  // In the form, filling in a field chooses its option, and takes away a preview that is no longer true.
  document.addEventListener("input", ({ target }) => {
    const option = target.closest(".option")?.querySelector("[type=radio]");
    if (option) option.checked = true;
    target.closest(".mending")?.querySelector(".preview")?.remove();
  });
}
