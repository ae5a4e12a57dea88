// Writes the committed files that are made from others: the API's types and dist.
// With --check it changes nothing, and fails if they are stale.
import { execFileSync } from "node:child_process";
import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { build } from "vite";

const typesPath = "src/api/wire.ts";
const types = execFileSync("go", ["run", "./wiregen", "../mobileapi/wire.go"], { encoding: "utf8" });

function contents(dir: string) {
  return readdirSync(dir).map((name) => [name, readFileSync(join(dir, name))]);
}

function requireFresh(name: string, fresh: boolean) {
  if (fresh) return;
  console.error(`frontend/${name} is stale: run \`npm run build\` in frontend and commit the result`);
  process.exitCode = 1;
}

if (process.argv.includes("--check")) {
  const outDir = mkdtempSync(join(tmpdir(), "airlock-dist-"));
  await build({ logLevel: "warn", build: { outDir, emptyOutDir: true } });
  requireFresh(typesPath, readFileSync(typesPath, "utf8") === types);
  requireFresh("dist", isDeepStrictEqual(contents(outDir), contents("dist")));
  rmSync(outDir, { recursive: true });
} else {
  writeFileSync(typesPath, types);
  await build();
}
