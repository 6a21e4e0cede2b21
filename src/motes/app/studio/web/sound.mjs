// Plays the effect's sound, in step with the frames that the server sends.

const MAX_DRIFT = 0.15;
const SILENCE_MILLISECONDS = 300;

const audio = new Audio();
let version = "";
let timer = 0;

/** @param {{ sound: string, time: number, isPlaying: boolean }} frame */
export function followSound({ sound, time, isPlaying }) {
  if (sound !== version) {
    version = sound;
    if (sound) audio.src = `sound?${sound}`;
  }
  clearTimeout(timer);
  if (!sound || !isPlaying || time >= audio.duration) return audio.pause();
  if (!audio.seeking && Math.abs(audio.currentTime - time) > MAX_DRIFT) audio.currentTime = time;
  // Until the user has touched the page, a browser may refuse. A later frame tries again.
  if (audio.paused) audio.play().catch(() => {});
  timer = window.setTimeout(() => audio.pause(), SILENCE_MILLISECONDS);
}
