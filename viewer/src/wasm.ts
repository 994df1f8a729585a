// Runs the engine that an exported page carries. src/server/wasm/exports.c is the other side.

import type { Transport } from "./protocol";

interface Exports {
  memory: WebAssembly.Memory;
  _initialize(): void;
  tk_wasm_input(size: number): number;
  tk_wasm_open(size: number): number;
  tk_wasm_ask(size: number): number;
  tk_wasm_answer(): number;
  tk_wasm_answer_size(): number;
}

const OK = 200;
const WASI_NOT_SUPPORTED = 52;

/** The engine needs no system: libc only asks for the environment, and ends when out of memory. */
function systemCalls(module: WebAssembly.Module, memory: () => ArrayBuffer): WebAssembly.Imports {
  const calls: WebAssembly.ModuleImports = {};
  for (const { name } of WebAssembly.Module.imports(module)) calls[name] = () => WASI_NOT_SUPPORTED;
  calls["environ_sizes_get"] = (...sizes: number[]) => {
    for (const address of sizes) new DataView(memory()).setUint32(address, 0);
    return 0;
  };
  calls["proc_exit"] = () => {
    throw new Error("This profile is too large for a page. Open it with `tokay view` instead.");
  };
  return { wasi_snapshot_preview1: calls };
}

/** Opens `recording`, whose bytes are the profile's name, a zero, and a .tokay file. */
export async function wasmTransport(code: ArrayBuffer, recording: ArrayBuffer): Promise<Transport> {
  const module = await WebAssembly.compile(code);
  const imports = systemCalls(module, () => engine.memory.buffer);
  const instance = await WebAssembly.instantiate(module, imports);
  const engine: Exports = instance.exports as unknown as Exports;
  engine._initialize();

  // Addresses come back signed, and any call may replace the memory's buffer.
  const view = (address: number, size: number) =>
    new Uint8Array(engine.memory.buffer, address >>> 0, size);
  const call = (entry: (size: number) => number, input: Uint8Array) => {
    view(engine.tk_wasm_input(input.length), input.length).set(input);
    const status = entry(input.length);
    const answer = view(engine.tk_wasm_answer(), engine.tk_wasm_answer_size());
    return { status, json: new TextDecoder().decode(answer) };
  };

  const opened = call((size) => engine.tk_wasm_open(size), new Uint8Array(recording));
  if (opened.status !== OK) return () => Promise.resolve(opened);
  return (endpoint, body) =>
    Promise.resolve(
      call((size) => engine.tk_wasm_ask(size), new TextEncoder().encode(`${endpoint}\0${body}`)),
    );
}
