// An effect's sound and plate, kept in step with it. Only a script that has either holds this.

/** @import { Media } from "./manifest.mjs" */

const MAX_DRIFT = 0.12;

/** @param {Media} sources @param {Element} host */
export function mediaFor({ sound, plate }, host) {
  const element = (/** @type {string} */ tag, /** @type {string} */ src) =>
    Object.assign(document.createElement(tag), { src, preload: "auto", playsInline: true });
  const behind = plate ? element(plate.startsWith("data:video") ? "video" : "img", plate) : null;
  const audio = sound ? new Audio(sound) : null;
  if (behind) behind.style.cssText = "position:absolute;width:100%;height:100%;object-fit:cover";
  if (behind instanceof HTMLVideoElement) behind.muted = true;
  const timed = [audio, behind].filter((each) => each instanceof HTMLMediaElement);
  return {
    elements: [behind, audio].filter((each) => each !== null),
    /** @param {number} time @param {boolean} isPlaying */
    follow(time, isPlaying) {
      if (audio) audio.muted = host.hasAttribute("muted");
      if (behind) behind.hidden = host.hasAttribute("transparent");
      for (const each of timed) {
        const target = Math.min(time + 0.001, each.duration || Infinity);
        const drift = Math.abs(each.currentTime - target);
        if (!each.seeking && drift > (isPlaying ? MAX_DRIFT : 0.01)) each.currentTime = target;
        // Until the user has touched the page, a browser may refuse. A later frame tries again.
        if (!isPlaying || target >= each.duration) each.pause();
        else if (each.paused) each.play().catch(() => {});
      }
    },
  };
}
