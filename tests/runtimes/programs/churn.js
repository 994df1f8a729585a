// Keeps V8 moving and freeing all that a walk reads, and prints a checksum. Usage: churn.js ROUNDS
// Run it with --expose-gc.
const { spawnSync } = require('child_process');
const vm = require('vm');
const { Worker, isMainThread, workerData } = require('worker_threads');

// (module (import "m" "f" (func $f (param i32) (result i32)))
//   (func (export "g") (param i32) (result i32) local.get 0 call $f))
const wasm = new WebAssembly.Module(
  Buffer.from('0061736d0100000001060160017f017f020701016d0166000003020100070501016700010a08010600200010000b', 'hex'),
);

function* numbers(n) {
  while (n--) yield n;
}

function deep(n) {
  return n ? deep(n - 1) + 1 : 0;
}

function round(r) {
  const add = new Function('a', 'b', `return a + b + ${r}`);
  let sum = 0;
  for (let i = 0; i < 20000; i++) sum = add(sum, i) % 65521;
  sum += add('text', 1).length; // It is deoptimised.
  for (const n of numbers(2000)) sum += [n, 1, 2].map((x) => x + r).sort((a, b) => a - b)[1];
  sum += 'ab cd '.repeat(300).replace(new RegExp(`(\\w)(\\w)|${r}`, 'g'), (_, a) => a).length;
  const { g } = new WebAssembly.Instance(wasm, { m: { f: (x) => deep(x % 40) } }).exports;
  for (let i = 0; i < 2000; i++) sum += g(i);
  try {
    deep(r % 16 ? 500 : 1e7);
  } catch {
    sum++;
  }
  if (r % 8 === 0) sum += vm.runInNewContext('Array(5000).fill(1).reduce((a, b) => a + b)');
  if (r % 8 === 1) gc();
  if (r % 32 === 2) sum += spawnSync('true').status;
  return sum;
}

async function main(rounds) {
  let sum = 0;
  for (let r = 0; r < rounds; r++) {
    sum = (sum + (await round(r))) % 1000003;
    if (isMainThread && r % 40 === 0) new Worker(__filename, { workerData: 6 });
  }
  if (isMainThread) console.log('sum', sum);
}

main(isMainThread ? Number(process.argv[2]) : workerData);
