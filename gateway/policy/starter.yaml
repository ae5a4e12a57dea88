profiles:
  coding:
    default: ask
    allow: [file/read, file/glob, file/grep, file/list]

agents:
  claude-code: {extends: [coding]}
  codex: {extends: [coding]}
  gemini: {extends: [coding]}
  copilot: {extends: [coding]}
  cursor: {extends: [coding]}
  demo: {extends: [coding]}
