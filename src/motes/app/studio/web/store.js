// What the page knows, and the one way to change it.

export const store = {
  /** The schema, the gallery and the presets. */
  catalog: null,
  /** The server's word on the document. Its `text` and `data` run ahead while edits travel. */
  document: null,
  /** The latest frame's time, counts and timings. */
  frame: null,
  export: null,
  isConnected: false,
  isBusy: false,
  /** The address of what the inspector shows. */
  selection: [],
  tab: "birth",
  /** Sections that were opened or closed by hand, and the chosen key of each curve. */
  folds: {},
  keys: {},
  showsText: true,
  help: null,
  toast: null,
  menu: null,
  dialog: null,
};

let draw;
let isDue = false;
let isOnlyFrame = true;

export function drawWith(drawer) {
  draw = drawer;
}

export function change(fields = {}) {
  Object.assign(store, fields);
  isOnlyFrame = "frame" in fields && (isOnlyFrame || !isDue);
  if (isDue) return;
  isDue = true;
  queueMicrotask(() => {
    isDue = false;
    draw(isOnlyFrame);
  });
}

export function toast(text, isBad = false) {
  const shown = { text, isBad };
  change({ toast: shown });
  setTimeout(() => store.toast === shown && change({ toast: null }), isBad ? 8000 : 2500);
}

/** Shows a dialog. `view(close)` draws it, and what it passes to `close` is the answer. */
export function ask(view) {
  return new Promise((resolve) => {
    const under = store.dialog;
    const close = (answer) => {
      if (store.dialog?.close === close) change({ dialog: under });
      resolve(answer);
    };
    change({ dialog: { view, close, under } });
  });
}
