// What the page knows, and the one way to change it.

/** The `catalog` and the `document` are there before anything is drawn. */
export const store = /** @type {Store} */ (
  /** @type {Partial<Store>} */ ({
    frame: null,
    export: null,
    recoveries: [],
    isConnected: false,
    isBusy: false,
    selection: [],
    part: "",
    tab: "birth",
    tool: "move",
    folds: {},
    keys: {},
    showsText: true,
    showsHandles: true,
    showsTracks: true,
    isDropping: false,
    help: null,
    toast: null,
    menu: null,
    dialog: null,
  })
);

/** @type {(isOnlyFrame: boolean) => void} */
let draw;
let isDue = false;
let isDragging = false;
let isOnlyFrame = true;

/** @param {typeof draw} drawer */
export function drawWith(drawer) {
  draw = drawer;
}

/** @param {Partial<Store>} fields */
export function change(fields = {}) {
  Object.assign(store, fields);
  isOnlyFrame = "frame" in fields && (isOnlyFrame || !isDue);
  if (isDue) return;
  isDue = true;
  // A drag, its replies and its frames would otherwise each draw the page, several times a frame.
  if (isDragging) requestAnimationFrame(drawIfDue);
  else queueMicrotask(drawIfDue);
}

function drawIfDue() {
  if (!isDue) return;
  isDue = false;
  draw(isOnlyFrame);
}

/** @param {boolean} isOn */
export function setDragging(isOn) {
  isDragging = isOn;
  if (!isOn) drawIfDue();
}

/** @param {string} text */
export function toast(text, isBad = false) {
  const shown = { text, isBad };
  change({ toast: shown });
  setTimeout(() => store.toast === shown && change({ toast: null }), isBad ? 8000 : 3000);
}

/**
 * Shows a dialog. `view(close)` draws it, and what it passes to `close` is the answer.
 * @param {Dialog["view"]} view
 * @returns {Promise<any>}
 */
export function ask(view) {
  return new Promise((resolve) => {
    const under = store.dialog;
    /** @type {Close} */
    const close = (answer) => {
      if (store.dialog?.close === close) change({ dialog: under });
      resolve(answer);
    };
    change({ dialog: { view, close, under } });
  });
}
