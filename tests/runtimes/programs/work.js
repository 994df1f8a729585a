// Splits its CPU time three to one, waits, and prints the milliseconds of each.
const cpuMs = () => Object.values(process.cpuUsage()).reduce((a, b) => a + b) / 1000;

function heavy(ms) {
  const start = cpuMs();
  let sum = 0;
  while (cpuMs() - start < ms) for (let i = 0; i < 100000; i++) sum = (sum * 3 + i) | 0;
  return cpuMs() - start;
}

function light(ms) {
  const start = cpuMs();
  while (cpuMs() - start < ms) JSON.stringify(Array(500).fill(0), replace);
  return cpuMs() - start;
}

function replace(key, value) {
  return value;
}

function nap() {
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 300);
}

function main() {
  console.log('heavy', heavy(600));
  console.log('light', light(200));
  nap();
}

main();
