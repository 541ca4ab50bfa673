// As little as a server can do, so that what stands in front of it shows.
const row = (id) => ({
  id,
  name: `Customer ${id}`,
  note: "Asked about the invoice, and will call back on Monday.",
});
const rows = (count) => JSON.stringify(Array.from({ length: count }, (_, id) => row(id)));
const texts = { small: rows(3), large: rows(10_500) };
const methods = {
  initialize: ({ protocolVersion }) => ({
    protocolVersion,
    capabilities: { tools: {} },
    serverInfo: { name: "echo", version: "1" },
  }),
  "tools/list": () => ({
    tools: [{ name: "query", inputSchema: { type: "object", properties: { sql: {}, url: {}, size: {} } } }],
  }),
  "tools/call": (params) => ({ content: [{ type: "text", text: texts[params.arguments.size] }] }),
};

require("node:readline")
  .createInterface({ input: process.stdin })
  .on("line", (line) => {
    const { id, method, params } = JSON.parse(line);
    if (id === undefined) return;
    const result = methods[method](params);
    process.stdout.write(`${JSON.stringify({ jsonrpc: "2.0", id, result })}\n`);
  });
