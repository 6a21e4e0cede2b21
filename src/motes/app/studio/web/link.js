// The WebSocket to the server. Requests go one at a time, and a newer one takes the place of a
// waiting one on the same subject, so the studio never falls behind the user.

import { change, store } from "./store.js";

const RETRY_MILLISECONDS = 1000;

let socket;
let sent = null;
const waiting = [];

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

/** Sends what needs no answer: the pointer, the playhead. */
export function tell(type, fields = {}) {
  if (socket.readyState === WebSocket.OPEN) socket.send(JSON.stringify({ type, ...fields }));
}

/** Resolves to the reply, which has an `error` or a `question` if the request was not met. */
export function request(message, subject) {
  return new Promise((resolve) => {
    if (subject && waiting.at(-1)?.subject === subject) waiting.pop().resolve({});
    waiting.push({ message, subject, resolve });
    sendNext();
  });
}

export const hasUnsent = () => waiting.length > 0;

function sendNext() {
  if (sent || !waiting.length || socket.readyState !== WebSocket.OPEN) return;
  sent = waiting.shift();
  socket.send(JSON.stringify(sent.message));
}

function receive({ reply, document, ...news }) {
  if (reply) {
    sent.resolve(reply);
    sent = null;
    sendNext();
  }
  if (document) {
    const isBehind = sent && store.document;
    const { text, data } = isBehind ? store.document : document;
    news.document = { ...document, text, data };
  }
  change(news);
}

/** A frame is the length of its header, the header as JSON, and the picture. */
function unpack(buffer) {
  const end = 4 + new DataView(buffer).getUint32(0);
  const header = JSON.parse(new TextDecoder().decode(new Uint8Array(buffer, 4, end - 4)));
  return [header, new Blob([new Uint8Array(buffer, end)])];
}
