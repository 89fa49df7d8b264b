// The part of the driver that runs in the page, with one build of onnxruntime-web.
import { install } from '/webnn_stand_in.mjs';

const MODULES = {
  jsep: '/ort.min.mjs',
  native: '/ort.webgpu.min.mjs',
  webnn: '/ort.all.min.mjs',
  'webnn-int64': '/ort.all.min.mjs',
};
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
let log = [];
let calls = []; // To WebNN's graph builder.

export async function start(build) {
  for (const level of ['log', 'debug', 'info', 'warn', 'error']) console[level] = (...parts) => log.push(parts.join(' '));
  ort = await import(MODULES[build]);
  ort.env.wasm.numThreads = 1;
  provider = { name: build.startsWith('webnn') ? 'webnn' : 'webgpu' };
  if (provider.name === 'webnn') calls = install(build === 'webnn-int64');
  if (build !== 'native') return;
  // A device that asks for nothing has the 8 storage buffers that WebGPU guarantees. JSEP's own has 8 too.
  adapter = await navigator.gpu.requestAdapter();
  provider.device = await adapter.requestDevice();
}

/** The operators of the nodes that the session's verbose log places on the CPU. */
function operatorsOnCpu() {
  const operators = [];
  let isCpu = false;
  for (const line of log.filter((each) => each.includes('VerifyEachNode'))) {
    const [, scope, place, count] = line.match(/(All nodes|Node\(s\)) placed on \[(\w+)\]\. Number of nodes: (\d+)/) ?? [];
    if (place) isCpu = place.startsWith('CPU');
    if (isCpu && scope === 'All nodes') operators.push(...Array(Number(count)).fill('any'));
    else if (isCpu && !place) operators.push(...(line.match(/\]\s+([\w.]+) \(/)?.slice(1) ?? []));
  }
  return operators;
}

/** 'gpu' if every node is placed there, 'cpu' if one is not, and otherwise why the model does not load. */
async function placementOf(model) {
  try {
    const extra = { session: { disable_cpu_ep_fallback: '1' } };
    await (await ort.InferenceSession.create(model, { executionProviders: [provider], logSeverityLevel: 4, extra })).release();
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

/** Only loads the model. */
export async function load() {
  const model = new Uint8Array(await (await fetch('/model')).arrayBuffer());
  log = [];
  try {
    await (await ort.InferenceSession.create(model, { executionProviders: [provider], logSeverityLevel: 0 })).release();
    return { cpu: operatorsOnCpu(), calls: calls.splice(0) };
  } catch (error) {
    return { error: String(error), stuck: true };
  }
}

export async function run(feeds) {
  const model = new Uint8Array(await (await fetch('/model')).arrayBuffer());
  let session;
  log = [];
  try {
    session = await ort.InferenceSession.create(model, { executionProviders: [provider], logSeverityLevel: 0 });
    const tensors = Object.fromEntries(Object.entries(feeds).map(([name, feed]) => [name, decode(feed)]));
    const results = await session.run(tensors, { logSeverityLevel: 3 });
    return { outputs: session.outputNames.map((name) => encode(results[name])), cpu: operatorsOnCpu() };
  } catch (error) {
    // A failed run can spoil later ones, unless JSEP caught the error inside a kernel. A new page costs seconds.
    const stuck = error instanceof WebAssembly.RuntimeError || (session && !String(error).includes('[WebGPU] Kernel'));
    return { error: String(error), stuck: Boolean(stuck) };
  } finally {
    await session?.release().catch(() => {});
  }
}
