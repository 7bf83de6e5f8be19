// Sends a form once, however often its button is pressed, and asks first if the button has a question.
"use strict";
{
  const PATIENCE_MS = 10000; // After which the user may have stopped the request, to try again.
  let sentAt = -Infinity;

  addEventListener("submit", (event) => {
    if (event.defaultPrevented || event.target.method !== "post") return;
    const question = event.submitter?.dataset.question;
    if (event.timeStamp - sentAt < PATIENCE_MS || (question && !confirm(question))) event.preventDefault();
    else sentAt = event.timeStamp;
  });
  // The Back button may bring this very page back.
  addEventListener("pageshow", () => (sentAt = -Infinity));
}
