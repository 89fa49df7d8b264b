// The part of the driver that runs in the page, with one build of onnxruntime-web.
const MODULES = { jsep: '/ort.min.mjs', native: '/ort.webgpu.min.mjs' };
const ARRAYS = {
  bool: Uint8Array,
  float32: Float32Array,
  float64: Float64Array,
  int8: Int8Array,
  int16: Int16Array,
  int32: Int32Array,
  int64: BigInt64Array,
  uint8: Uint8Array,
  uint16: Uint16Array,
  uint32: Uint32Array,
};

let ort;
let provider;
let adapter; // Chromium drops the device once its adapter is collected.
let isDeviceLost = false;

export async function start(build) {
  ort = await import(MODULES[build]);
  ort.env.wasm.numThreads = 1;
  ort.env.logLevel = 'fatal';
  provider = { name: 'webgpu' };
  if (build !== 'native') return;
  // A device that asks for nothing has the 8 storage buffers that WebGPU guarantees. JSEP's own has 8 too.
  adapter = await navigator.gpu.requestAdapter();
  provider.device = await adapter.requestDevice();
  provider.device.lost.then(() => (isDeviceLost = true));
}

function createSession(model, gpuOnly) {
  const session = gpuOnly ? { disable_cpu_ep_fallback: '1' } : {};
  return ort.InferenceSession.create(model, { executionProviders: [provider], logSeverityLevel: 4, extra: { session } });
}

/** 'gpu' if every node is placed there, 'cpu' if one is not, and otherwise why the model does not load. */
async function placementOf(model) {
  try {
    await (await createSession(model, true)).release();
    return 'gpu';
  } catch (error) {
    return String(error).includes('fallback to CPU EP has been explicitly disabled') ? 'cpu' : String(error);
  }
}

export async function place(models) {
  const placements = [];
  for (const model of models) placements.push(await placementOf(Uint8Array.fromBase64(model)));
  return { placements };
}

const decode = ({ type, dims, data }) => new ort.Tensor(type, new ARRAYS[type](Uint8Array.fromBase64(data).buffer), dims);
const encode = ({ type, dims, data }) => ({
  type,
  dims,
  data: new Uint8Array(data.buffer, data.byteOffset, data.byteLength).toBase64(),
});

export async function run(feeds) {
  const model = new Uint8Array(await (await fetch('/model')).arrayBuffer());
  let session;
  try {
    session = await createSession(model, false);
    const results = await session.run(Object.fromEntries(Object.entries(feeds).map(([name, feed]) => [name, decode(feed)])));
    return { outputs: session.outputNames.map((name) => encode(results[name])) };
  } catch (error) {
    // Later runs would fail too after a trap, a lost device, or an exception that JSEP did not catch itself, as one
    // from parsing attributes. A new page costs seconds, so it is kept for those.
    const escapedJsep = session && !provider.device && !String(error).includes('[WebGPU] Kernel');
    const stuck = error instanceof WebAssembly.RuntimeError || isDeviceLost || escapedJsep;
    return { error: String(error), stuck: Boolean(stuck) };
  } finally {
    await session?.release().catch(() => {});
  }
}
