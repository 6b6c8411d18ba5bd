import { readFileSync } from 'node:fs';
import { builtFile } from './package.js';

// TypeScript has these types only together with the browser's.
declare const WebAssembly: {
  Module: new (bytes: Uint8Array) => object;
  Instance: new (module: object, imports?: object) => { exports: unknown };
};

const compiled = new Map<string, object>();

/** Makes an instance of a built WebAssembly file, and returns its exports. Each thread compiles a file once. */
export function instantiate<Exports>(path: string, imports?: object): Exports {
  const module = compiled.get(path) ?? new WebAssembly.Module(readFileSync(builtFile(path)));
  compiled.set(path, module);
  return new WebAssembly.Instance(module, imports).exports as Exports;
}
