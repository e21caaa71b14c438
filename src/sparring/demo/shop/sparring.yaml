# The assistant, the simulated user, the judge and the tool results all use the embedded model.
app:
  assistant:
    prompt_file: flawed.txt
    tools:
      - {name: findOrder, python: "shop_tools:find_order"}
      - {name: issueRefund, python: "shop_tools:issue_refund"}
      - {name: transferToHuman, python: "shop_tools:transfer_to_human"}
  handoff: {tool: transferToHuman}
variants:
  fixed: {app: {assistant: {prompt_file: fixed.txt}}}
