// Spends CPU time in known places, and prints the milliseconds that it measured in each.
// Usage: shares.js MILLISECONDS [wait]. With `wait`, it starts and ends at a line of its input.
const fs = require('fs');

const spent = {};
let last = 0;
function charge(name) {
  const usage = process.cpuUsage();
  const now = (usage.user + usage.system) / 1000;
  if (name) spent[name] = (spent[name] || 0) + now - last;
  last = now;
}

function twoLoops(n) {
  let h = 1;
  for (let i = 0; i < 3 * n; i++) h = (h * 31 + i) % 1000003; // long loop
  charge('long loop');
  for (let i = 0; i < n; i++) h = (h * 37 + i) % 1000033; // short loop
  charge('short loop');
  return h;
}

function mix(h, i) {
  return (((h * 31 + i) % 1000003) * 7) % 999983; // in mix
}

class Parser {
  parse(n) {
    let h = 1;
    for (let i = 0; i < n; i++) h = mix(h, i); // calls mix
    return h;
  }
}

const anonymous = [];
anonymous.push((n) => { let h = 1; while (n--) h = (h * 41 + n) % 1000003; return h; }); // first
anonymous.push((n) => { let h = 1; while (n--) h = (h * 43 + n) % 1000003; return h; }); // second

function round(n) {
  twoLoops(n);
  new Parser().parse(n); // calls parse
  charge('calls parse');
  anonymous[0](2 * n);
  charge('first');
  anonymous[1](n);
  charge('second');
}

function main(milliseconds) {
  charge();
  for (const end = last + milliseconds; last < end; ) round(50000);
}

function meet() {
  if (!process.argv[3]) return;
  console.log('waiting 0');
  fs.readSync(0, Buffer.alloc(1));
}

meet();
main(Number(process.argv[2]));
for (const name in spent) console.log(name, spent[name]);
meet();
