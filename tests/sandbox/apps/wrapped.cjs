// The twin of wrapped.py. Its argument is the path of the recorder.
const { writeFileSync } = require("node:fs");
const { createServer } = require("node:http");
const { json } = require("node:stream/consumers");
const { record, tool } = require(process.argv[2]);

record();

const real = (name, result) => async () => {
  writeFileSync(`${__dirname}/ran-${name}`, "");
  return result;
};
const tools = {
  get_stock: tool("get_stock", real("get_stock", { units: -1 })),
  ship: tool("ship", real("ship", { really: true })),
};

const server = createServer(async (request, response) => {
  const { messages } = await json(request);
  const reply = await tools[messages.at(-1).content]({ sku: "mug" }).then(
    JSON.stringify,
    (error) => `Sorry: ${error.message}`,
  );
  response.end(JSON.stringify({ reply }));
}).listen(0, "127.0.0.1", () => console.log(server.address().port));
