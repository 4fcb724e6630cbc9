// Replays Tidemark's command stream on WebGPU. The module has no imports, and never touches the GPU itself.

/** The TM_COMMAND_ numbers that come without a depth exchange, and the words of a tm_command. */
const [RELEASE, CREATE, UPLOAD, READ_COLOUR, DISPATCH, DISPATCH_INDIRECT, WRITE_COLOUR] = [1, 2, 3, 4, 6, 7, 8];
const COMMAND_WORDS = 22;

const { exports } = (await WebAssembly.instantiateStreaming(fetch("tidemark.wasm"), {})).instance;
const tm = /** @type {Record<string, (...numbers: number[]) => number>} */ (exports);
// Any call may grow the memory, which ends the views of it.
const memory = () => /** @type {WebAssembly.Memory} */ (exports.memory).buffer;
/** @param {number} address @param {number} count */
const words = (address, count) => new Uint32Array(memory(), address >>> 0, count);

/** Copies bytes into the module. @param {ArrayBufferView} view */
function put(view) {
  const address = tm.tm_alloc(view.byteLength) >>> 0;
  new Uint8Array(memory()).set(new Uint8Array(view.buffer, view.byteOffset, view.byteLength), address);
  return address;
}

/** Copies a struct that starts with its size. @param {number[]} fields */
const putStruct = (...fields) => put(Uint32Array.of(4 * fields.length + 4, ...fields));
/** @param {string} text */
const putText = (text) => put(new TextEncoder().encode(`${text}\0`));

/** @param {number} address */
function textAt(address) {
  const bytes = new Uint8Array(memory(), address >>> 0);
  return new TextDecoder().decode(bytes.subarray(0, bytes.indexOf(0)));
}

/** @param {{ app?: string, file?: string }} subject @param {number} width @param {number} height */
async function create({ app = "water", file }, width, height) {
  let [name, given] = [putText(app), 0];
  if (file) {
    const bytes = new Uint8Array(await (await fetch(file)).arrayBuffer());
    [name, given] = [0, putStruct(bytes.length, putText(file), put(bytes), 0)];
  }
  const [handle, error] = [put(new Uint32Array(1)), put(new Uint8Array(256))];
  if (tm.tm_create_from(putStruct(5, name, given, 0, 0, width, height, 0), handle, error, 256))
    throw new Error(textAt(error));
  return words(handle, 1)[0];
}

/** @param {GPUDevice} device @param {number} app @param {number} index */
function buildKernel(device, app, index) {
  // A tm_kernel: size, uniform_bytes, storage_count, writable, 8 bindings, a name of 16 words, 2 lengths, 2 addresses.
  const address = putStruct(...Array(31).fill(0));
  if (tm.tm_get_kernel(app, index, address)) throw new Error(textAt(tm.tm_error(app)));
  const [, uniformBytes, storageCount, writable, ...rest] = words(address, 32);
  const [entryPoint, code] = [textAt(address + 48), textAt(rest[26])];
  tm.tm_free(address);
  const bindings = [0, ...rest.slice(0, storageCount)];
  /** @type {(slot: number) => GPUBufferBindingType} */
  const typeOf = (slot) => (slot === 0 ? "uniform" : (writable >> (slot - 1)) & 1 ? "storage" : "read-only-storage");
  const layout = device.createBindGroupLayout({
    entries: bindings.map((binding, slot) => ({
      binding,
      visibility: GPUShaderStage.COMPUTE,
      buffer: { type: typeOf(slot) },
    })),
  });
  const pipeline = device.createComputePipeline({
    layout: device.createPipelineLayout({ bindGroupLayouts: [layout] }),
    compute: { module: device.createShaderModule({ code }), entryPoint },
  });
  return { uniformBytes, bindings, layout, pipeline };
}

/** Gives a function that steps the app by some milliseconds, and draws it in the canvas.
 * @param {HTMLCanvasElement} canvas @param {{ app?: string, file?: string }} subject */
export async function start(canvas, subject) {
  const adapter = await navigator.gpu.requestAdapter();
  if (!adapter) throw new Error("this browser has no WebGPU");
  const device = await adapter.requestDevice();
  const context = /** @type {GPUCanvasContext} */ (canvas.getContext("webgpu"));
  context.configure({ device, format: "rgba8unorm", usage: GPUTextureUsage.COPY_SRC | GPUTextureUsage.COPY_DST });
  const size = [canvas.width, canvas.height];
  const app = await create(subject, canvas.width, canvas.height);
  // A tm_stream_desc: version, then two 64-bit numbers.
  tm.tm_start_stream(app, putStruct(1, 0, 0, Number(adapter.info.isFallbackAdapter), 0));
  const results = put(new Uint32Array(2));
  const { STORAGE, UNIFORM, INDIRECT, COPY_SRC, COPY_DST } = GPUBufferUsage;
  const usage = STORAGE | UNIFORM | INDIRECT | COPY_SRC | COPY_DST;
  /** @type {Record<number, GPUBuffer>} */
  const buffers = {};
  /** @type {Record<number, ReturnType<typeof buildKernel>>} */
  const kernels = {};

  /** @param {GPUCommandEncoder} encoder @param {GPUTexture} texture @param {number[]} command */
  function replay(encoder, texture, [kind, id, index, , x, y, z, ...rest]) {
    const [offset, , bytes, , data] = rest.slice(9);
    const buffer = buffers[id];
    if (kind === RELEASE) {
      buffer?.destroy();
      delete buffers[id];
    }
    if (kind === CREATE) buffers[id] = device.createBuffer({ size: bytes, usage });
    if (kind === UPLOAD) device.queue.writeBuffer(buffer, offset, memory(), data, bytes);
    if (kind === READ_COLOUR) encoder.copyTextureToBuffer({ texture }, { buffer, bytesPerRow: bytes }, size);
    if (kind === WRITE_COLOUR) encoder.copyBufferToTexture({ buffer, bytesPerRow: bytes }, { texture }, size);
    if (kind !== DISPATCH && kind !== DISPATCH_INDIRECT) return;
    const { uniformBytes, bindings, layout, pipeline } = (kernels[index] ??= buildKernel(device, app, index));
    const entries = bindings.map((binding, slot) => ({
      binding,
      resource: { buffer: buffers[rest[slot]], ...(slot === 0 && { offset, size: uniformBytes }) },
    }));
    // WebGPU inserts its own barriers.
    const pass = encoder.beginComputePass();
    pass.setPipeline(pipeline);
    pass.setBindGroup(0, device.createBindGroup({ layout, entries }));
    if (kind === DISPATCH) pass.dispatchWorkgroups(x, y, z);
    else pass.dispatchWorkgroupsIndirect(buffer, 0);
    pass.end();
  }

  return (/** @type {number} */ milliseconds) => {
    tm.tm_step(app, 1000 * milliseconds);
    if (tm.tm_record(app, 0, results, results + 4)) throw new Error(textAt(tm.tm_error(app)));
    const [first, count] = words(results, 2);
    const [encoder, texture] = [device.createCommandEncoder(), context.getCurrentTexture()];
    for (let index = 0; index < count; index++)
      replay(encoder, texture, [...words(first + 4 * COMMAND_WORDS * index, COMMAND_WORDS)]);
    device.queue.submit([encoder.finish()]);
    return device.queue.onSubmittedWorkDone();
  };
}
