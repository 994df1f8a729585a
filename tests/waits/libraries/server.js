// An HTTP server on loopback with one slow handler. It prints its port.
const http = require("http");

function slowHandler() {
	const start = process.cpuUsage().user;
	let sum = 0;
	while (process.cpuUsage().user - start < 200000) for (let i = 0; i < 1e5; i++) sum += i;
	return String(sum);
}

const server = http.createServer((request, response) => {
	response.end(request.url === "/slow" ? slowHandler() : "quick");
	if (request.url === "/quit") server.close();
});
server.listen(0, "127.0.0.1", () => console.log(server.address().port));
