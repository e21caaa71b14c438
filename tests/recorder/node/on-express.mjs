import express from "express";
import { record } from "../../../node/trace.mjs";
import { run } from "./shop.mjs";

const app = express().use(express.json());
app.post("/", async (request, response) => response.send(await run(request.body)));
app.post("/stream", async (request, response) => {
  response.write(" ");
  response.end(await run(request.body));
});
app.listen({ fd: Number(process.argv[2]) });

record({ reads: ["orders"], writes: ["refunds"] });
