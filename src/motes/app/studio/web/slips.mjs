// Guards every control against lost typing, and against the second click of a double click.

/** @type {Element | null} */
let firstClicked = null;

/**
 * Typing is committed, and the page drawn again, before a press reaches another control.
 * @param {PointerEvent} [event]
 */
export function commitTyping(event) {
  const active = /** @type {Patched} */ (document.activeElement);
  if (active?.isDraft && active !== event?.target) active.blur();
}

/**
 * The second click of a double click lands on whatever the first has put under the pointer: the
 * next force's ×, or a question's answer. Only a button that stays, and `repeats`, takes it.
 * @param {MouseEvent} event
 */
function dropSecondClick(event) {
  const button = /** @type {Element} */ (event.target).closest("button");
  const isFirst = event.detail < 2;
  if (isFirst) firstClicked = button;
  const repeats = button === firstClicked && button?.matches(".repeats, [aria-pressed]");
  if (isFirst || !button || repeats) return;
  event.preventDefault();
  event.stopPropagation();
}

export function guardAgainstSlips() {
  addEventListener("pointerdown", commitTyping, { capture: true });
  addEventListener("click", dropSecondClick, { capture: true });
}
