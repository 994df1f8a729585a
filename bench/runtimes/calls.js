// Nothing but calls, 30 deep. Prints the CPU seconds that they took.
const start = process.cpuUsage();
const f = (n) => (n < 2 ? n : f(n - 1) + f(n - 2));
f(37);
const used = process.cpuUsage(start);
console.log((used.user + used.system) / 1e6);
