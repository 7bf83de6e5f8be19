// Sends a form once, however often its button is pressed.
"use strict";
{
  const PATIENCE_MS = 10000; // After which the user may have stopped the request, to try again.
  let sentAt = -Infinity;

  addEventListener("submit", (event) => {
    if (event.defaultPrevented || event.target.method !== "post") return;
    if (event.timeStamp - sentAt < PATIENCE_MS) event.preventDefault();
    else sentAt = event.timeStamp;
  });
  // The Back button may bring this very page back.
  addEventListener("pageshow", () => (sentAt = -Infinity));
}
