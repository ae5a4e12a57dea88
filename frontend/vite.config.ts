import { defineConfig } from "vitest/config";

// Generous, because a loaded machine must not fail a test.
const patience = { testTimeout: 120_000, hookTimeout: 120_000 };

export default defineConfig({
  base: "./",
  build: {
    target: ["safari16.4", "chrome111", "firefox115"],
    modulePreload: false,
    assetsInlineLimit: 0,
    rollupOptions: {
      input: { app: "index.html", worker: "worker/worker.ts" },
      output: { entryFileNames: "[name].js", assetFileNames: "app[extname]" },
    },
  },
  test: {
    expect: { poll: { timeout: 30_000 } },
    projects: [
      { extends: true, test: { name: "unit", include: ["src/**/*.test.ts"], ...patience } },
      { extends: true, test: { name: "browser", include: ["e2e/*.test.ts"], ...patience } },
      { extends: true, test: { name: "desktop", include: ["e2e/desktop/*.test.ts"], ...patience } },
    ],
  },
});
