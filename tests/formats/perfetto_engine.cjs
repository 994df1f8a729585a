// Runs the WebAssembly engine of Perfetto's UI in Node. Usage: perfetto_engine.cjs FOLDER
//
// Standard input is a stream of its requests, and standard output gets its replies. The engine
// expects to be a web worker, so this stands in for the few parts of one that it uses.
"use strict";
const fs = require("node:fs");
const path = require("node:path");
const vm = require("node:vm");

const folder = process.argv[2];
const read = (name) => fs.readFileSync(path.join(folder, name));
const replies = [];
const port = { postMessage: (data) => replies.push(data) };

globalThis.self = { location: { href: "" } };
globalThis.importScripts = () => {};
console.log = console.error;
globalThis.fetch = undefined;
globalThis.XMLHttpRequest = class {
	open(method, name) {
		this.response = read(name);
	}
	send() {}
};
vm.runInThisContext(read("engine_bundle.js").toString());
self.onmessage({ data: port });

// Nothing is left to wait for once the engine has started.
process.once("beforeExit", () => {
	port.onmessage({ data: new Uint8Array(fs.readFileSync(0)) });
	process.stdout.write(Buffer.concat(replies));
});
