// The types that the modules in `web/` share.

/** A part of an effect's plain data. It may be half typed, and so of any shape. */
type Data = any;
/** A part of the effect's JSON Schema. */
type Schema = Record<string, any>;
/** The keys and indices that lead to a value. */
type Address = (string | number)[];
/** The name of a run of edits that one Undo takes back. */
type Gesture = string | undefined;
/** A point or a direction: x, y and z in the world, or x and y on the screen. */
type Vector = number[];
type Action = () => unknown;

/** A place in the effect, with what stands there and how to change that. */
interface Slot {
  address: Address;
  schema: Schema;
  label: string;
  value: Data;
  set(value: Data, gesture?: Gesture): unknown;
  name: string;
  /** The class whose field it is. */
  owner?: string;
  /** What applies if the file gives nothing. */
  fallback?: Data;
  isUnset?: boolean;
  isRequired?: boolean;
  resetLabel?: string;
}

/** What a plain text control needs of a slot. */
type TextSlot = Pick<Slot, "label" | "value" | "set"> & Partial<Slot>;

/** An element's attributes and listeners. */
type Props = Record<string, unknown> & {
  [listener: `on${string}`]: ((event: any) => unknown) | undefined;
  mounted?: (node: any) => unknown;
};

/** The description of an element. */
interface View {
  tag: string;
  props: Props;
  children: any[];
}

/** An element that `patch` looks after. */
type Patched = HTMLInputElement & {
  key: string;
  props: Props;
  description: View;
  /** It holds typing that has not been committed. */
  isDraft: boolean;
  wasClicked: boolean;
  wasPointed: boolean;
};

/** An event that has reached such an element. */
type On<E extends Event> = E & { target: Patched; currentTarget: Patched };

interface MenuItem {
  label: string;
  run: Action;
  hint?: string;
  symbol?: string;
  isChosen?: boolean;
}

interface Dialog {
  view(close: Close): View;
  close: Close;
  under: Dialog | null;
}
type Close = (answer?: any) => void;

interface Reply {
  error?: string;
  notice?: string;
  question?: string;
  answer?: string;
}
type Message = { type: string; [argument: string]: unknown };

/** The header of a frame, from `frame_stream.py` and `render_thread.py`. */
interface Frame {
  time: number;
  duration: number;
  isPlaying: boolean;
  repeats: boolean;
  /** How many of this tab's seeks it answers. */
  seeks: number;
  isViewMoved: boolean;
  sound: string;
  notice: string;
  counts: Record<string, number>;
  size: number[];
  scale: number;
  simulate: number;
  draw: number;
  fps: number;
  camera: { fields: Data; focal: number; right: Vector; down: Vector; forward: Vector } | null;
  /** What poses, times and the like come to now, by path. */
  values: Record<string, Data>;
  /** The versions of the shapes' wireframes, by the path of their emitter or object. */
  shapes: Record<string, string>;
}

/** The state of the document, from `editor.py`. */
interface EffectDocument {
  name: string;
  text: string;
  data: Data;
  inherited: Record<string, Data>;
  /** Counts the documents that have been opened. */
  opened: number;
  problem: { message: string; path: string; line: number | null } | null;
  warnings: string[];
  muted: string[];
  soloed: string[];
  isToml: boolean;
  offersGallery: boolean;
  hasFile: boolean;
  isEdited: boolean;
  isRemoved: boolean;
  canUndo: boolean;
  canRedo: boolean;
  changedOnDisk: boolean;
}

interface Catalog {
  schema: Schema;
  presets: string[];
  gallery: { name: string; description: string }[];
  /** The suffixes of each kind of file. */
  kinds: Record<string, string[]>;
  maxUploadBytes: number;
  folder: string;
}

interface Store {
  catalog: Catalog;
  /** The server's word on the document. Its `text` and `data` run ahead while edits travel. */
  document: EffectDocument;
  frame: Frame | null;
  export: { name: string; state: string; error: string | null; done: number; total: number } | null;
  recoveries: { key: string; name: string; when: string }[];
  isConnected: boolean;
  isBusy: boolean;
  /** The address of what the inspector shows. */
  selection: Address;
  /** The path of the force or lamp in it whose handle was last used. */
  part: string;
  tab: string;
  tool: string;
  /** Sections that were opened or closed by hand. */
  folds: Record<string, boolean>;
  /** The chosen key of each curve. */
  keys: Record<string, number>;
  showsText: boolean;
  showsHandles: boolean;
  showsTracks: boolean;
  isDropping: boolean;
  help: { title: string; text: string; selection: Address } | null;
  toast: { text: string; isBad: boolean } | null;
  menu: { opener: HTMLElement; items: (MenuItem | null)[] } | null;
  dialog: Dialog | null;
}

/** How far a drag has come. */
interface Drag {
  event: PointerEvent;
  dx: number;
  dy: number;
  gesture: string;
}

/** Something in the viewport that changes a field when it is dragged. */
interface Handle {
  label: string;
  slot: Slot;
  /** Its classes: its shape, then its colour. */
  look: string;
  /** Where it is on the screen. */
  at: Vector;
  /** A path that goes with it, such as an arrow's shaft or a ring. */
  line?: string;
  /** The field's value once the pointer has gone between two points of the screen. */
  valueAfter(from: Vector, to: Vector, snaps: boolean): Data;
  /** The way that the right and up keys move it, if it moves along a line. */
  along?: Vector;
  /** The force or lamp that it belongs to. */
  part?: string;
}
