"use strict";
// Follows Airflow's light or dark theme. It runs before the page is drawn, so that the other theme never flashes.

// Airflow's page, where it shows ours in a frame.
const airflow = window.frameElement?.ownerDocument ?? null;
document.documentElement.classList.toggle("framed", airflow !== null);

{
  const follow = () => {
    // Airflow stores its theme as "light", "dark" or "system".
    const theme = airflow ? (airflow.documentElement.classList.contains("dark") ? "dark" : "light") : localStorage.theme;
    document.documentElement.style.colorScheme = ["light", "dark"].includes(theme) ? theme : "";
  };
  if (airflow) new MutationObserver(follow).observe(airflow.documentElement, { attributeFilter: ["class"] });
  window.addEventListener("storage", follow);
  follow();
}
