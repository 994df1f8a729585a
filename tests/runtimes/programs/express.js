// An Express application that is its own client, on loopback. Usage: express.js REQUESTS
const crypto = require('crypto');
const http = require('http');
const express = require('express');

const products = Array.from({ length: 1500 }, (_, id) => ({ id, price: (id * 7919) % 1000 }));

function rank(query) {
  return products.map((p) => ({ ...p, score: (p.price * query) % 997 })).sort((a, b) => a.score - b.score);
}

function render(rows) {
  let page = '';
  for (const row of rows) page += `<li>${row.id}: ${row.price.toFixed(2)}</li>`;
  return page;
}

function checkPassword(text) {
  return crypto.pbkdf2Sync(text, 'salt', 1000, 32, 'sha256').toString('hex');
}

const app = express();
app.get('/search', function search(request, response) {
  response.send(render(rank(Number(request.query.q))));
});
app.get('/login', function login(request, response) {
  response.json({ token: checkPassword(request.query.q) });
});

const server = app.listen(0, '127.0.0.1', async () => {
  const agent = new http.Agent({ keepAlive: true });
  for (let i = 0; i < Number(process.argv[2]); i++) {
    const url = `http://127.0.0.1:${server.address().port}/${i % 2 ? 'login' : 'search'}?q=${i}`;
    await new Promise((resolve) => http.get(url, { agent }, (r) => r.resume().on('end', resolve)));
  }
  agent.destroy();
  server.close();
});
