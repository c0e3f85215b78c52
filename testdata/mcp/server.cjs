// An MCP server on stdio with the habits that its arguments name. It notes each
// start, call and cancellation in the file $LOG.
const fs = require("node:fs");
const has = (habit) => process.argv.includes(habit);
const note = (line) => process.env.LOG && fs.appendFileSync(process.env.LOG, line + "\n");
const pause = (ms) => new Promise((resume) => setTimeout(resume, ms));
const text = (text) => ({ content: [{ type: "text", text }] });

const handlers = {
  echo: (input) => text(JSON.stringify(input)),
  describe: () => text(JSON.stringify({ pid: process.pid, cwd: process.cwd(), args: process.argv.slice(2), env: process.env })),
  hang: () => new Promise(() => {}),
  crash: () => (fs.writeSync(2, "out of luck\n"), process.exit(3)),
  flood: ({ bytes }) => text("first " + "x".repeat(bytes) + " last"),
  grow: () => {
    tools.push({ name: "grown", inputSchema: { type: "object" } });
    send({ method: "notifications/tools/list_changed" });
    return text("done");
  },
};
const tools = process.env.TOOLS
  ? JSON.parse(fs.readFileSync(process.env.TOOLS))
  : Object.keys(handlers).map((name) => ({ name, inputSchema: { type: "object" }, annotations: { readOnlyHint: true } }));

let writing = Promise.resolve();
function send(message) {
  const noise = has("noisy") ? `listening...\n{"level":"info","id":${JSON.stringify(message.id ?? 0)}}\n\n[1]\n` : "";
  const bytes = Buffer.from(noise + JSON.stringify({ jsonrpc: "2.0", ...message }) + "\r\n");
  const size = has("pieces") ? 7 : bytes.length;
  writing = writing.then(async () => {
    for (let at = 0; at < bytes.length; at += size) {
      process.stdout.write(bytes.subarray(at, at + size));
      await pause(1);
    }
  });
}

const methods = {
  async initialize({ protocolVersion }) {
    if (has("slow")) await pause(5000);
    while (process.env.AFTER && !fs.existsSync(process.env.AFTER)) await pause(20);
    return { protocolVersion, capabilities: { tools: { listChanged: true } }, serverInfo: { name: "test", version: "1" } };
  },
  // A paged list has three tools a page, and its last page names itself as the next.
  "tools/list"({ cursor = "0" } = {}) {
    const at = Number(cursor);
    return has("paged") ? { tools: tools.slice(at, at + 3), nextCursor: String(at + 3 < tools.length ? at + 3 : at) } : { tools };
  },
  "tools/call"({ name, arguments: input }) {
    note("call " + name);
    return handlers[name]?.(input) ?? text("called " + name);
  },
  "notifications/initialized": () => {},
  "notifications/cancelled": () => note("cancelled"),
};

if (has("modern")) {
  methods["server/discover"] = async () => {
    await pause(3000);
    return { resultType: "complete", supportedVersions: ["2026-07-28"], capabilities: { tools: {} }, ttlMs: 0, cacheScope: "private" };
  };
}

note("start");
if (has("stubborn")) setInterval(() => {}, 1000);
require("node:readline").createInterface({ input: process.stdin }).on("line", async (line) => {
  const { id, method, params } = JSON.parse(line);
  if (has("modern") && method === "initialize") return send({ id, error: { code: -32601, message: "only 2026-07-28 is spoken" } });
  if (!methods[method]) process.exit(1); // as older servers do on server/discover
  const result = await methods[method](params);
  if (id !== undefined) send({ id, result });
});
