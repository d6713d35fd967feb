// The game itself: walking and drawing. A channel between the windows stands in for its netcode.

const PIXELS_PER_METRE = 64;
const SPEED = 2.5;
const KEYS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

export class Yard {
  onMove = () => {};
  #pen;
  #me;
  #other;
  #goal;
  #held = new Set();
  #steps = [];
  #channel = new BroadcastChannel("yard");

  constructor(canvas, name) {
    this.#pen = canvas.getContext("2d");
    this.#me = { name, place: [name === "ana" ? -3 : 3, 0] };
    this.#channel.onmessage = ({ data }) => (this.#other = data);
    addEventListener("keyup", ({ key }) => this.#held.delete(key));
    addEventListener("blur", () => this.#held.clear());
    addEventListener("keydown", (event) => {
      if (!(event.key in KEYS)) return;
      event.preventDefault();
      this.#held.add(event.key);
      this.#goal = undefined;
    });
    canvas.onpointerdown = ({ offsetX, offsetY }) => {
      const scale = canvas.width / canvas.clientWidth;
      this.#goal = [offsetX * scale - canvas.width / 2, offsetY * scale - canvas.height / 2].map((it) => it / PIXELS_PER_METRE);
    };
    setInterval(() => this.#update(1 / 30), 1000 / 30);
  }

  showStep(isMine) {
    const player = isMine ? this.#me : this.#other;
    if (player) this.#steps.push({ ...player, age: 0 });
  }

  #update(seconds) {
    const { place } = this.#me;
    const pressed = (axis) => [...this.#held].reduce((sum, key) => sum + KEYS[key][axis], 0);
    const way = [0, 1].map((axis) => (this.#goal ? this.#goal[axis] - place[axis] : pressed(axis)));
    const length = Math.hypot(...way);
    const distance = length > 0.1 ? SPEED * seconds : 0;
    const within = (value, edge) => Math.max(-edge, Math.min(edge, value));
    if (distance) this.#me.place = [9.5, 5.5].map((edge, axis) => within(place[axis] + (way[axis] / length) * distance, edge));
    this.onMove(this.#me.place, distance);
    this.#channel.postMessage(this.#me);
    this.#steps = this.#steps.filter((step) => (step.age += seconds) < 1);
    this.#draw();
  }

  #draw() {
    const pen = this.#pen;
    const circle = ({ name, place }, radius, alpha) => {
      pen.fillStyle = pen.strokeStyle = name === "ana" ? "#ff9e7a" : "#7ad0ff";
      pen.globalAlpha = alpha;
      pen.beginPath();
      pen.arc(place[0] * PIXELS_PER_METRE, place[1] * PIXELS_PER_METRE, radius, 0, 2 * Math.PI);
    };
    pen.reset();
    pen.translate(pen.canvas.width / 2, pen.canvas.height / 2);
    Object.assign(pen, { font: "28px system-ui", textAlign: "center", lineWidth: 3 });
    for (const step of this.#steps) {
      circle(step, 20 + 120 * step.age, 1 - step.age);
      pen.stroke();
    }
    for (const player of [this.#me, this.#other].filter(Boolean)) {
      circle(player, 18, 1);
      pen.fill();
      pen.fillText(player.name, player.place[0] * PIXELS_PER_METRE, player.place[1] * PIXELS_PER_METRE - 30);
    }
  }
}
