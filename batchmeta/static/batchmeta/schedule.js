// Shows what a schedule's expression means, while it is typed.
"use strict";
{
  const PAUSE_MS = 200;
  const preview = document.getElementById("batch-preview");
  const inputs = [...document.querySelectorAll("input[data-preview]")];
  let timer, request;

  async function update() {
    const query = new URLSearchParams(inputs.map((input) => [input.dataset.preview, input.value]));
    const { signal } = (request = new AbortController());
    try {
      const response = await fetch(`${preview.dataset.url}?${query}`, { redirect: "error", signal });
      if (!response.ok) throw new Error(response.statusText);
      const parsed = new DOMParser().parseFromString(await response.text(), "text/html");
      preview.replaceChildren(...parsed.body.childNodes);
    } catch {
      // Better no times than those of an earlier expression.
      if (!signal.aborted) preview.replaceChildren();
    }
  }

  for (const input of inputs) {
    input.addEventListener("input", () => {
      request?.abort();
      clearTimeout(timer);
      timer = setTimeout(update, PAUSE_MS);
    });
  }
}
