// Keeps a page current while the server marks it `data-live`, by replacing the regions that changed.
"use strict";
{
  const INTERVAL_MS = 2000;
  // The first refreshes come sooner, since a small job ends just after its page has opened.
  let pause = 100;
  const page = document.getElementById("batch-page");
  const stale = document.getElementById("batch-stale");
  const held = document.getElementById("batch-held");
  const shown = new Map([...page.children].map((region) => [region.id, region.outerHTML]));
  let pressing = false;

  function hasSelection(region) {
    const selection = getSelection();
    return !selection.isCollapsed && selection.containsNode(region, true);
  }

  function scrollers(region) {
    return [region, ...region.querySelectorAll(".module, pre")];
  }

  // What the user has opened, ticked or scrolled stays so.
  function replace(region, fresh) {
    const ids = (selector) => [...region.querySelectorAll(selector)].map((each) => each.id);
    const [opened, ticked] = [ids("details[open]"), ids("input:checked")];
    const scrolled = scrollers(region).map((each) => [each.scrollLeft, each.scrollTop]);
    const focused = region.contains(document.activeElement) && document.activeElement.id;
    shown.set(region.id, fresh.outerHTML);
    region.replaceWith(fresh);
    opened.forEach((id) => document.getElementById(id)?.setAttribute("open", ""));
    ticked.forEach((id) => document.getElementById(id)?.setAttribute("checked", ""));
    scrollers(fresh).forEach((each, index) => each.scrollTo(...(scrolled[index] ?? [0, 0])));
    if (focused) document.getElementById(focused)?.focus({ preventScroll: true });
  }

  // Returns whether another refresh is due.
  async function refresh() {
    const options = { headers: { "Batchmeta-Refresh": "1" }, redirect: "error" };
    const response = await fetch(location.href, options);
    if (!response.ok) throw new Error(response.statusText);
    const parsed = new DOMParser().parseFromString(await response.text(), "text/html");
    const update = parsed.getElementById(page.id);
    let behind = false;
    held.hidden = true;
    for (const fresh of [...update.children]) {
      const region = document.getElementById(fresh.id);
      const same = shown.get(fresh.id) === fresh.outerHTML;
      // A form is only marked as outdated. What is meant for it must never go to another.
      const outdated = region?.querySelector("[data-outdated]");
      if (outdated) outdated.hidden = same;
      if (!region || same || outdated) continue;
      if (hasSelection(region)) held.hidden = false;
      if (pressing || hasSelection(region)) behind = true;
      else replace(region, fresh);
    }
    return behind || update.hasAttribute("data-live");
  }

  async function tick() {
    let again = true;
    try {
      if (!document.hidden) again = await refresh();
      stale.hidden = true;
    } catch {
      stale.hidden = false;
    }
    pause = Math.min(pause * 1.5, INTERVAL_MS);
    if (again) setTimeout(tick, pause);
  }

  // A button that is replaced between press and release would swallow the click.
  addEventListener("pointerdown", () => (pressing = true));
  for (const name of ["pointerup", "pointercancel", "contextmenu"]) {
    addEventListener(name, () => (pressing = false));
  }
  if (page.hasAttribute("data-live")) setTimeout(tick, pause);
}
