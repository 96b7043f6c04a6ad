const [canvas, play, moment, games] = ["film", "play", "moment", "games"].map((id) => document.getElementById(id));
const SCALE = film.ring ? 7 : 20;
const FRAME_MS = 140;
const last = film.games.length - 1;
let timer = null;

canvas.width = 101 * SCALE;
canvas.height = (film.height + 1) * SCALE;
const pen = canvas.getContext("2d");
pen.setTransform(SCALE, 0, 0, SCALE, SCALE / 2, SCALE / 2);
pen.lineCap = "round";

function trace(points) {
  pen.beginPath();
  for (const [x, y] of points) pen.lineTo(x, y);
}

function draw() {
  const labels = film.labels[moment.value];
  pen.clearRect(-1, -1, 102, film.height + 2);
  pen.lineWidth = 1 / SCALE;
  film.cells.forEach((corners, stimulus) => {
    pen.fillStyle = pen.strokeStyle = film.colors[moment.value][labels[stimulus]];
    trace(corners);
    pen.closePath();
    pen.fill();
    pen.stroke();
  });
  pen.strokeStyle = "#1f2328";
  pen.lineWidth = 3 / SCALE;
  film.between.forEach(([one, other], side) => {
    if (labels[one] === labels[other]) return;
    trace(film.sides[side]);
    pen.stroke();
  });
  games.value = `${film.games[moment.value].toLocaleString("en")} ${film.unit}`;
}

function pause() {
  clearInterval(timer);
  timer = null;
  play.textContent = "Play";
}

function step() {
  moment.stepUp();
  draw();
  if (moment.valueAsNumber === last) pause();
}

play.addEventListener("click", () => {
  if (timer) return pause();
  if (moment.valueAsNumber === last) moment.value = 0;
  draw();
  timer = setInterval(step, FRAME_MS);
  play.textContent = "Pause";
});
moment.addEventListener("input", () => {
  pause();
  draw();
});
moment.max = last;
moment.value = last;
draw();
