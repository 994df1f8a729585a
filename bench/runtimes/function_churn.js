// Compiles 150,000 functions, and calls each once. Prints the CPU seconds that this took.
const start = process.cpuUsage();
let sum = 0;
for (let i = 0; i < 150000; i++) sum += new Function('x', `return x + ${i}`)(1);
const used = process.cpuUsage(start);
console.log((used.user + used.system) / 1e6);
