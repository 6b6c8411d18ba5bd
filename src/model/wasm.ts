import { readFileSync } from 'node:fs';
import { builtFile } from './package.js';

// TypeScript has these types only together with the browser's.
declare const WebAssembly: {
  Module: { new (bytes: Uint8Array): object; imports(module: object): { name: string }[] };
  Instance: new (module: object, imports?: object) => { exports: unknown };
};

const compiled = new Map<string, object>();

/** Each thread compiles a file once. */
function moduleOf(path: string): object {
  const module = compiled.get(path) ?? new WebAssembly.Module(readFileSync(builtFile(path)));
  compiled.set(path, module);
  return module;
}

/** The names of the functions that a built WebAssembly file calls in its host. */
export const importsOf = (path: string): string[] => WebAssembly.Module.imports(moduleOf(path)).map(({ name }) => name);

/** Makes an instance of a built WebAssembly file, and returns its exports. */
export const instantiate = <Exports>(path: string, imports?: object): Exports =>
  new WebAssembly.Instance(moduleOf(path), imports).exports as Exports;
