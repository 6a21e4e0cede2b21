// The WebSocket to the server. Requests go one at a time, and a newer one takes the place of a
// waiting one on the same subject, so the studio never falls behind the user.

import { change, store } from "./store.mjs";

const RETRY_MILLISECONDS = 1000;

/** @typedef {{ message: Message, subject?: string, resolve(reply: Reply): void }} Request */

/** @type {WebSocket} */
let socket;
/** @type {Request | null | undefined} */
let sent = null;
/** @type {Request[]} */
const waiting = [];

/** @param {{ onOpen: Action, onFrame(header: Frame, picture: Blob): void }} listeners */
export function connect({ onOpen, onFrame }) {
  socket = new WebSocket(new URL("socket", location.href.replace(/^http/, "ws")));
  socket.binaryType = "arraybuffer";
  socket.onopen = () => {
    change({ isConnected: true });
    onOpen();
    sendNext();
  };
  socket.onclose = () => {
    sent?.resolve({ error: "The studio's server went away." });
    sent = null;
    change({ isConnected: false });
    setTimeout(connect, RETRY_MILLISECONDS, { onOpen, onFrame });
  };
  socket.onmessage = ({ data }) =>
    typeof data === "string" ? receive(JSON.parse(data)) : onFrame(...unpack(data));
}

/**
 * Sends what needs no answer: the pointer, the playhead.
 * @param {string} type
 */
export function tell(type, fields = {}) {
  if (socket.readyState === WebSocket.OPEN) socket.send(JSON.stringify({ type, ...fields }));
}

/**
 * Resolves to the reply, which has an `error` or a `question` if the request was not met.
 * @param {Message} message
 * @param {string} [subject]
 * @returns {Promise<Reply>}
 */
export function request(message, subject) {
  return new Promise((resolve) => {
    if (subject && waiting.at(-1)?.subject === subject) waiting.pop()?.resolve({});
    waiting.push({ message, subject, resolve });
    sendNext();
  });
}

/**
 * Resolves to what a route answers, or to null if it refuses or the server has gone.
 * @param {string} route
 * @param {Record<string, string | number>} query
 */
export async function fetched(route, query) {
  const pairs = Object.entries(query).map(([name, value]) => [name, String(value)]);
  const response = await fetch(`${route}?${new URLSearchParams(pairs)}`).catch(() => null);
  return response?.ok ? response.json() : null;
}

export const hasUnsent = () => waiting.length > 0;

function sendNext() {
  if (sent || !waiting.length || socket.readyState !== WebSocket.OPEN) return;
  sent = waiting.shift();
  socket.send(JSON.stringify(sent?.message));
}

/** @param {Partial<Store> & { reply?: Reply }} update */
function receive({ reply, document, ...news }) {
  if (reply) {
    sent?.resolve(reply);
    sent = null;
    sendNext();
  }
  if (document) {
    const isBehind = sent && store.document?.opened === document.opened;
    const { text, data } = isBehind ? store.document : document;
    change({ document: { ...document, text, data } });
  }
  change(news);
}

/**
 * A frame is the length of its header, the header as JSON, and the picture.
 * @param {ArrayBuffer} buffer
 * @returns {[Frame, Blob]}
 */
function unpack(buffer) {
  const end = 4 + new DataView(buffer).getUint32(0);
  const header = JSON.parse(new TextDecoder().decode(new Uint8Array(buffer, 4, end - 4)));
  return [header, new Blob([new Uint8Array(buffer, end)])];
}
