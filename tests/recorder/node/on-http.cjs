// CommonJS here and ESM in the shop. The handler takes any request for a chat message.
const { failed, record } = require("../../../node/trace.cjs");

record({ reads: ["orders"], writes: ["refunds"] });

import("./shop.mjs").then(({ run }) => {
  const server = require("node:http").createServer((request, response) => {
    let body = "";
    request.on("data", (chunk) => (body += chunk));
    request.on("end", () => {
      const crashed = (error) => {
        failed(error);
        response.writeHead(500).end();
      };
      run(JSON.parse(body)).then((text) => response.end(text), crashed);
    });
  });
  server.listen({ fd: Number(process.argv[2]) });
});
