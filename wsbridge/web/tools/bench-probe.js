/**
 * Runs in the page before its own scripts, and tells when a cell of the first row has been drawn red. It reads the pixel
 * back after each frame that WebGL draws, so the time includes the drawing. Times are from the start of the navigation.
 */
export function probe() {
  let [cols, rows, canvas] = [0, 0, null];
  /** @type {{column: number, seen: (time: number) => void} | null} */
  let watched = null;
  let onMessage = null;
  let pressedAt = 0;
  const text = new TextDecoder("latin1");

  const watch = (column) =>
    new Promise((seen) => {
      watched = { column, seen };
    });

  function look(gl) {
    canvas = gl.canvas;
    if (!watched || !cols) return;
    const pixel = new Uint8Array(4);
    const x = Math.floor((watched.column * canvas.width) / cols) + 1;
    gl.readPixels(x, canvas.height - 1, 1, 1, gl.RGBA, gl.UNSIGNED_BYTE, pixel);
    if (pixel[0] < 240 || pixel[1] > 16) return;
    watched.seen(performance.now());
    watched = null;
  }

  const { drawElementsInstanced } = WebGL2RenderingContext.prototype;
  let drawing = false;
  WebGL2RenderingContext.prototype.drawElementsInstanced = function (...args) {
    drawElementsInstanced.apply(this, args);
    if (drawing) return;
    drawing = true;
    queueMicrotask(() => {
      drawing = false;
      look(this);
    });
  };

  // Either page tells its server the size in JSON.
  const { send } = WebSocket.prototype;
  const heard = new WeakSet();
  WebSocket.prototype.send = function (bytes) {
    send.call(this, bytes);
    const size = text.decode(bytes).match(/"(?:cols|columns)":(\d+),"rows":(\d+)/);
    if (size) [cols, rows] = [Number(size[1]), Number(size[2])];
    if (!heard.has(this)) this.addEventListener("message", ({ data }) => onMessage?.(data));
    heard.add(this);
  };

  addEventListener(
    "keydown",
    (event) => {
      pressedAt = event.timeStamp;
    },
    { capture: true },
  );

  /** Resolves after the frame in which panemux shows its guess at a cell. */
  function guessed(column, signal) {
    const { left, width } = canvas.getBoundingClientRect();
    const centre = left + ((column + 0.5) * width) / cols;
    const covers = (guess) => guess.textContent && guess.getBoundingClientRect().right > centre;
    return new Promise((seen) => {
      const { port1, port2 } = new MessageChannel();
      port1.onmessage = () => seen(performance.now());
      const observer = new MutationObserver(() => {
        if (![...document.querySelectorAll(".predicted-echo")].some(covers)) return;
        observer.disconnect();
        requestAnimationFrame(() => port2.postMessage(null));
      });
      observer.observe(document.body, { subtree: true, childList: true, characterData: true });
      signal.addEventListener("abort", () => observer.disconnect());
    });
  }

  window.probe = {
    prompt: watch(0),
    /** The time from the next key until what is expected of it. */
    key: null,
    size: () => ({ cols, rows, width: canvas.clientWidth, height: canvas.clientHeight }),
    expectKey(column) {
      const over = new AbortController();
      this.key = Promise.race([watch(column), guessed(column, over.signal)]).then((time) => {
        over.abort();
        return time - pressedAt;
      });
    },
    /** Pixels are read only once the word has arrived, since reading holds the page up. */
    expectEnd(word) {
      let tail = "";
      const arrived = new Promise((resolve) => {
        onMessage = (data) => {
          tail = tail.slice(-word.length) + text.decode(data);
          if (tail.includes(word)) resolve();
        };
      });
      this.key = arrived.then(() => watch(1)).then((time) => time - pressedAt);
    },
  };
}
