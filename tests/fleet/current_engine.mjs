// Serves chdb, a current ClickHouse engine that has no HTTP interface, through as much of one as
// tokay uses. Usage: node current_engine.mjs MODULE FOLDER. It prints its port.
import { writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { createRequire } from "node:module";

const [module, folder] = process.argv.slice(2);
const { Session } = createRequire(import.meta.url)(module);
const session = new Session(`${folder}/data`, {
  connectionArgs: [`--config-file=${folder}/config.xml`],
});
const run = async (sql) => (await session.queryAsync(sql, { format: "TabSeparated" })).bytes();
const NO_SETTINGS = ["query", "wait_end_of_query", "keys_format", "keys_structure"];
const applied = new Set();

function insert(statement, rows) {
  writeFileSync(`${folder}/rows`, rows);
  return run(statement.replace("FORMAT", `FROM INFILE '${folder}/rows' FORMAT`));
}

async function answer(parameters, body) {
  for (const [name, value] of parameters) {
    if (NO_SETTINGS.includes(name) || applied.has(name)) continue;
    await run(`SET ${name} = '${value}'`);
    applied.add(name);
  }
  const sql = parameters.get("query") ?? body.toString();
  if (sql.startsWith("INSERT") && parameters.has("query")) return insert(sql, body);
  if (parameters.has("keys_structure")) {
    await run("DROP TEMPORARY TABLE IF EXISTS keys");
    await run(`CREATE TEMPORARY TABLE keys (${parameters.get("keys_structure")})`);
    const rows = body.subarray(body.indexOf("\r\n\r\n") + 4, body.lastIndexOf("\r\n--"));
    await insert(`INSERT INTO keys FORMAT ${parameters.get("keys_format")}`, rows);
  }
  return run(sql);
}

const server = createServer(async (request, response) => {
  const parts = [];
  for await (const part of request) parts.push(part);
  try {
    response.end(await answer(new URL(request.url, "http://a").searchParams, Buffer.concat(parts)));
  } catch (error) {
    response.writeHead(500).end(`DB::Exception: ${error.message}\n`);
  }
});
server.listen(0, "127.0.0.1", () => console.log(server.address().port));
