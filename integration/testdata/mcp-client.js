// Plays an agent with the official MCP client: mcp-client.js SCENARIO (URL TOKEN | PROGRAM ARG...)

import assert from "node:assert/strict";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";

const [scenario, target, ...args] = process.argv.slice(2);

async function connect(headers = {}) {
  const client = new Client({ name: "test", version: "1" });
  const requestInit = { headers: { Authorization: `Bearer ${args[0]}`, ...headers } };
  await client.connect(
    target.startsWith("http:")
      ? new StreamableHTTPClientTransport(new URL(target), { requestInit })
      : new StdioClientTransport({ command: target, args, env: process.env }),
  );
  return client;
}

const client = await connect();

async function call(name, properties, options) {
  const result = await client.callTool({ name, arguments: properties }, undefined, options);
  if (result.isError) throw new Error(result.content[0].text);
  assert.deepEqual(JSON.parse(result.content[0].text), result.structuredContent);
  return result.structuredContent;
}

const scenarios = {
  async owner() {
    const { id } = await call("new", {});
    const ran = await call("run", { id, command: "echo $((6 * 7)); (exit 3)" });
    assert.deepEqual(ran, { exit_code: 3, output: "42\n", timed_out: false });
    assert.equal((await call("commands", { id })).commands.at(-1).exit_code, 3);

    await call("notify", { id, text: "--look" });
    const marked = (await call("list", { attention: true })).sessions.find((session) => session.id === id);
    assert.equal(marked.attention.message, "--look");

    const repl = await call("new", { argv: [process.execPath, "--interactive"], env: ["NODE_REPL_HISTORY="] });
    await call("await", { id: repl.id, for: "^>" });
    const text = "console.log(111 * 111)"; // The REPL would preview a bare expression before Enter.
    const seen = await call("send", { id: repl.id, text, enter: true, await: "^12321\\n" });
    assert.match(seen.output, /^12321$/m);
    assert.match((await call("capture", { id: repl.id })).text, /^12321$/m);

    const late = await call("await", { id: repl.id, for: "never", timeout: "10ms" });
    assert.ok(late.timed_out);
    assert.match(late.screen, /^12321$/m);

    const abort = new AbortController();
    const cancelled = call("await", { id: repl.id, for: "never", timeout: "0" }, { signal: abort.signal });
    await client.ping();
    abort.abort();
    await assert.rejects(cancelled);

    await call("send", { id: repl.id, text: "process.exit(5)", enter: true });
    assert.equal((await call("await", { id: repl.id, exit: true })).exit_code, 5);

    await call("write-file", { path: `${id}.txt`, text: "é\n" });
    assert.equal((await call("run", { id, command: `cat ${id}.txt` })).output, "é\n");
    assert.equal((await call("read-file", { path: `${id}.txt` })).text, "é\n");
    await call("close", { id: [id, repl.id] });
  },

  async watcher() {
    const { tools } = await client.listTools();
    assert.deepEqual(tools.map((tool) => tool.name).sort(), [
      "await",
      "capture",
      "commands",
      "hosts",
      "list",
      "logs",
      "search",
    ]);
    assert.ok(tools.every((tool) => tool.annotations.readOnlyHint));
    const [{ id }] = (await call("list", {})).sessions;
    await assert.rejects(call("send", { id, text: "typed" }), /permission denied/);
    await assert.rejects(call("run", { id, command: "echo typed" }), /permission denied/);
    await assert.rejects(call("read-file", { path: "any" }), /permission denied/);
    assert.doesNotMatch((await call("capture", { id })).text, /typed/);

    await assert.rejects(connect({ Origin: "https://elsewhere.example" }), { code: 403, message: /--allow-origin/ });
  },
};

try {
  await scenarios[scenario]();
} finally {
  await client.close();
}
