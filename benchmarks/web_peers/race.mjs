// Ten thousand sparks that fall and bounce, in three engines. Each contender steps and submits one
// frame of 1280 x 720. The peers have no types here, since only the benchmark installs them.

const COUNT = 10000;
const DT = 1 / 60;
const page = /** @type {any} */ (window);
const imported = (/** @type {string} */ name) => import(name);

async function motes() {
  const element = /** @type {any} */ (document.querySelector("motes-effect"));
  await element.ready;
  element.advance(2.5);
  const gl = element.shadowRoot.querySelector("canvas").getContext("webgl2");
  return { frame: () => element.advance(DT), count: () => element.particles("sparks").count, gl };
}

async function tsParticles() {
  await page.loadFull(page.tsParticles);
  const move = { enable: true, speed: { min: 4, max: 12 }, outModes: "bounce" };
  const particles = {
    number: { value: COUNT },
    size: { value: 2 },
    paint: { fill: { enable: true, color: { value: "#ff9933" } } },
    move: { ...move, gravity: { enable: true } },
  };
  const options = { autoPlay: false, fullScreen: false, detectRetina: false, particles };
  const container = await page.tsParticles.load({ id: "tsparticles", options });
  const frame = () => container.canvas.render.drawParticles({ value: 1000 * DT, factor: 1 });
  return { frame, count: () => container.particles.count, gl: null };
}

async function quarks() {
  const [three, q] = await Promise.all(["three", "three.quarks"].map(imported));
  const renderer = new three.WebGLRenderer();
  renderer.setSize(1280, 720);
  document.body.append(renderer.domElement);
  const camera = new three.PerspectiveCamera(40, 16 / 9);
  camera.position.set(0, 1.4, 5);
  camera.lookAt(0, 0.8, 0);
  const floor = {
    resolve: (/** @type {any} */ place, /** @type {any} */ normal) => {
      if (place.y >= 0) return false;
      place.y = 0;
      return Boolean(normal.set(0, 1, 0));
    },
  };
  const system = new q.ParticleSystem({
    startLife: new q.ConstantValue(2),
    startSpeed: new q.IntervalValue(3, 6),
    startSize: new q.ConstantValue(0.02),
    startColor: new q.ConstantColor(new q.Vector4(1, 0.6, 0.2, 1)),
    emissionOverTime: new q.ConstantValue(COUNT / 2),
    shape: new q.ConeEmitter({ radius: 0.001, angle: 0.35 }),
    material: new three.MeshBasicMaterial({ blending: three.AdditiveBlending, transparent: true }),
    worldSpace: true,
    behaviors: [
      new q.ApplyForce(new q.Vector3(0, -1, 0), new q.ConstantValue(9.81)),
      new q.ApplyCollision(floor, 0.4),
    ],
  });
  const batches = new q.BatchedRenderer();
  const scene = new three.Scene().add(batches, system.emitter.rotateX(-Math.PI / 2));
  batches.addSystem(system);
  scene.updateMatrixWorld();
  for (let n = 0; n < 150; n++) batches.update(DT);
  const frame = () => {
    batches.update(DT);
    renderer.render(scene, camera);
  };
  return { frame, count: () => system.particleNum, gl: renderer.getContext() };
}

/** Waits, untimed, until a software GPU has left both cores free. @param {any} gl */
async function settle(gl) {
  gl?.readPixels(0, 0, 1, 1, gl.RGBA, gl.UNSIGNED_BYTE, new Uint8Array(4));
  for (let n = 0; n < 2; n++) await new Promise(requestAnimationFrame);
}

/** Each contender's count of particles, and its milliseconds in each round. */
page.race = async (/** @type {number} */ rounds) => {
  const contenders = [await motes(), await tsParticles(), await quarks()];
  const times = contenders.map(() => /** @type {number[]} */ ([]));
  for (let round = 0; round < rounds; round++) {
    for (const [n, { frame, gl }] of contenders.entries()) {
      const start = performance.now();
      frame();
      times[n].push(performance.now() - start);
      await settle(gl);
    }
  }
  return contenders.map(({ count }, n) => [count(), times[n]]);
};
