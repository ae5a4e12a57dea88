# Airlock's config. A running gate reloads it when you save; "airlock check" tests it.
# ${NAME} in a value comes from the environment, or from secrets.env in Airlock's home.

approvals:
  timeout_ms: 300000 # a request that nobody answers is denied after five minutes

# MCP servers to put behind the gate. The tools of this one would be files/read_file and so on.
providers:
#  airlock: builtin # lets agents ask you questions and notify you
#  files:
#    type: stdio
#    command: npx
#    args: [-y, "@modelcontextprotocol/server-filesystem", /path/to/share]

