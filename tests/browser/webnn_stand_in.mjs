// Chromium on Linux has no WebNN. This stands in for it, so that ONNX Runtime's real provider decides what it takes.
// Every operation has every type and rank, but for int64 on request. Nothing is computed.
const TYPES = ['float32', 'float16', 'int32', 'uint32', 'int8', 'uint8', 'int4', 'uint4'];

function limitsOf(dataTypes) {
  const operand = { dataTypes, rankRange: { min: 0, max: 8 } };
  const operation = new Proxy({}, { get: () => operand, has: () => true });
  const own = { preferredInputLayout: 'nchw', maxTensorByteLength: 2 ** 40, input: operand, constant: operand, output: operand };
  return new Proxy(own, { get: (known, name) => known[name] ?? operation, has: () => true });
}

/** Returns the list to which the graph builder adds each call, as text. */
export function install(hasInt64) {
  const calls = [];
  const operandLike = (first) => ({ dataType: first?.dataType ?? 'float32', shape: first?.shape ?? [1] });
  const record = (name, ...operands) => {
    calls.push(JSON.stringify([name, ...operands]));
    const result = operandLike(operands.find((each) => each?.shape));
    const count = { split: operands[1]?.length ?? operands[1], gru: 2, lstm: 3 }[name];
    return count ? Array(count).fill(result) : result;
  };
  globalThis.MLContext = class {
    opSupportLimits = () => limitsOf(hasInt64 ? [...TYPES, 'int64', 'uint64'] : TYPES);
    destroy() {}
  };
  globalThis.MLGraphBuilder = function MLGraphBuilder() {
    const own = { build: async () => ({ destroy() {} }), then: undefined };
    return new Proxy(own, { get: (known, name) => (name in known ? known[name] : record.bind(null, name)) });
  };
  Object.defineProperty(navigator, 'ml', { value: { createContext: async () => new MLContext() } });
  return calls;
}
