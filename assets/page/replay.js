// The player inside an exported page. Points are drawn by WebGL, and paths and marks on a canvas above them.

const $ = (id) => document.getElementById(id);
const gl = $("points").getContext("webgl");
const pen = $("marks").getContext("2d");
const last = data.steps.length - 1;
const FOCAL = 3.2; // in half heights of the view
const walked = data.steps.flatMap((step) => [...step.true, ...step.estimated]);
const span = (axis) => [Math.min, Math.max].map((end) => (walked.length ? end(...walked.map((at) => at[axis])) : 0));
const centre = [0, 1, 2].map((axis) => (span(axis)[0] + span(axis)[1]) / 2);
const view = { turn: 0, tilt: 1.05, far: 1.45 * (7 + Math.max(...[0, 2].map((axis) => span(axis)[1] - span(axis)[0]))) };
let timer = null;

function setUp() {
  const program = gl.createProgram();
  const vertex = `attribute vec3 at, color; attribute vec2 life; varying vec3 shade;
    uniform mat3 axes; uniform vec3 centre; uniform vec2 zoom; uniform float far, now, size;
    void main() {
      vec3 local = axes * (at - centre);
      float depth = now >= life.x && now < life.y ? far - local.z : -1.0;
      gl_Position = vec4(local.xy * zoom, depth - 0.4, depth);
      gl_PointSize = max(size / depth, 1.0);
      shade = color;
    }`;
  const fragment = "precision mediump float; varying vec3 shade; void main() { gl_FragColor = vec4(shade, 1.0); }";
  for (const [kind, source] of [[gl.VERTEX_SHADER, vertex], [gl.FRAGMENT_SHADER, fragment]]) {
    const shader = gl.createShader(kind);
    gl.shaderSource(shader, source);
    gl.compileShader(shader);
    gl.attachShader(program, shader);
  }
  gl.linkProgram(program);
  gl.useProgram(program);
  gl.enable(gl.DEPTH_TEST);
  return program;
}

function layer(packed) {
  const [bytes, buffer] = [Uint8Array.from(atob(packed), (each) => each.charCodeAt(0)), gl.createBuffer()];
  gl.bindBuffer(gl.ARRAY_BUFFER, buffer);
  gl.bufferData(gl.ARRAY_BUFFER, bytes, gl.STATIC_DRAW);
  return (size) => {
    gl.bindBuffer(gl.ARRAY_BUFFER, buffer);
    for (const [name, count, type, offset] of [["at", 3, gl.FLOAT, 0], ["color", 3, gl.UNSIGNED_BYTE, 12], ["life", 2, gl.UNSIGNED_SHORT, 16]]) {
      gl.enableVertexAttribArray(gl.getAttribLocation(program, name));
      gl.vertexAttribPointer(gl.getAttribLocation(program, name), count, type, name === "color", 20, offset);
    }
    gl.uniform1f(uniform("size"), size);
    gl.drawArrays(gl.POINTS, 0, bytes.length / 20);
  };
}

const program = gl && setUp();
const uniform = (name) => gl.getUniformLocation(program, name);
const [drawCloud, drawTokens] = gl ? [layer(data.cloud), layer(data.tokens)] : [];

function draw() {
  const now = $("cursor").valueAsNumber;
  const step = data.steps[now];
  $("camera").src = step.camera ?? "data:,";
  $("words").innerHTML = step.words; // escaped by the exporter
  $("line").textContent = step.line;
  $("position").textContent = `step ${now} of ${last}`;

  const [width, height] = [$("space").clientWidth, $("space").clientHeight].map((side) => side * devicePixelRatio);
  for (const id of ["points", "marks"]) Object.assign($(id), { width, height });
  const [s, c, up, level] = [Math.sin(view.turn), Math.cos(view.turn), Math.sin(view.tilt), Math.cos(view.tilt)];
  const axes = [[c, 0, -s], [-up * s, level, -up * c], [level * s, up, level * c]];
  const scale = (FOCAL * Math.min(width, height)) / 2;
  if (gl) {
    gl.viewport(0, 0, width, height);
    gl.clear(gl.COLOR_BUFFER_BIT | gl.DEPTH_BUFFER_BIT);
    gl.uniformMatrix3fv(uniform("axes"), false, [0, 1, 2].flatMap((column) => axes.map((row) => row[column])));
    gl.uniform3fv(uniform("centre"), centre);
    gl.uniform2f(uniform("zoom"), (2 * scale) / width, (2 * scale) / height);
    gl.uniform1f(uniform("now"), now);
    gl.uniform1f(uniform("far"), view.far);
    drawCloud(1.3 * data.voxel * scale);
    gl.uniform1f(uniform("far"), view.far - 0.1); // clear of the surfaces that they lie on
    if ($("tokens").checked) drawTokens(0.045 * scale);
  }

  function place(at) {
    const [x, y, z] = axes.map((row) => row.reduce((sum, value, axis) => sum + value * (at[axis] - centre[axis]), 0));
    return z < view.far ? [width / 2 + (x * scale) / (view.far - z), height / 2 - (y * scale) / (view.far - z)] : [NaN, NaN];
  }
  function mark(color, line, radius, points, path = []) {
    pen.strokeStyle = getComputedStyle(document.body).getPropertyValue(`--${color}`);
    pen.lineWidth = line * devicePixelRatio;
    pen.beginPath();
    for (const at of path) pen.lineTo(...place(at));
    for (const [x, y] of points.map(place)) pen.moveTo(x + radius, y), pen.arc(x, y, radius, 0, 2 * Math.PI);
    pen.stroke();
  }
  const path = (name) => data.steps.slice(0, now + 1).flatMap((each) => each[name]);
  mark("truth", 5, 7, step.true, path("true"));
  mark("estimate", 2, 7, step.estimated, path("estimated"));
  mark("attention", 4, 2, step.attention);
  mark("person", 10, 5, step.people);
  mark("goal", 3, 12, step.goal);
}

function seek(step) {
  $("cursor").value = step;
  if (step >= last && timer) togglePlay();
  draw();
}

function togglePlay() {
  if (!timer && $("cursor").valueAsNumber === last) seek(0);
  timer = timer ? clearInterval(timer) : setInterval(() => seek($("cursor").valueAsNumber + 1), 200);
  $("play").textContent = timer ? "Pause" : "Play";
}

$("cursor").max = last;
$("cursor").value = last;
$("cursor").oninput = $("tokens").onchange = window.onresize = draw;
$("play").onclick = togglePlay;
let held;
$("space").onpointerdown = (event) => ((held = event), $("space").setPointerCapture(event.pointerId));
$("space").onpointermove = (event) => {
  if (!event.buttons || !held) return;
  view.turn -= (event.x - held.x) / 150;
  view.tilt = Math.min(Math.max(view.tilt + (event.y - held.y) / 150, 0), Math.PI / 2);
  held = event;
  draw();
};
$("space").onwheel = (event) => {
  event.preventDefault();
  view.far = Math.max(view.far * Math.exp(event.deltaY / 600), 1);
  draw();
};
window.onkeydown = (event) => {
  const move = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
  if (!move && event.key !== " ") return;
  event.preventDefault();
  if (move) seek($("cursor").valueAsNumber + move);
  else togglePlay();
};
draw();
