// A little of all that a server does: callbacks, regular expressions, garbage, a worker, and waits.
const { execSync } = require('child_process');
const fs = require('fs');
const { PerformanceObserver } = require('perf_hooks');
const { Worker, isMainThread } = require('worker_threads');

function busy(milliseconds, work) {
  for (const start = process.cpuUsage(); process.cpuUsage(start).user < 1000 * milliseconds; ) work();
}

function replacer(key, value) {
  return typeof value === 'number' ? Array(200).fill(value).length : value;
}

function serialise() {
  JSON.stringify(Array(300).fill(1), replacer);
}

const words = 'some words '.repeat(2000);
function match() {
  return /(\w+\s)\d/.test(words);
}

function inWorker() {
  busy(120, serialise);
}

function runCommand() {
  execSync('sleep 0.3'); // waits
}

if (isMainThread) {
  let collections = 0;
  const observer = new PerformanceObserver((list) => (collections += list.getEntries().length));
  observer.observe({ entryTypes: ['gc'] });
  busy(150, serialise);
  busy(80, match);
  new Worker(__filename).on('exit', () => {
    const timer = setInterval(function onTimer() {
      clearInterval(timer);
      runCommand();
      // The loop must poll again, or this turn would be work after the loop. A timer alone may be due
      // before it does.
      setImmediate(() => setTimeout(() => fs.writeSync(1, `collections ${collections}\n`), 20));
    }, 20);
  });
} else {
  inWorker();
}
