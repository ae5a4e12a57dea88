// What the benchmarks share.

export function percentile(samples: number[], p: number) {
  return [...samples].sort((a, b) => a - b)[Math.floor((samples.length * p) / 100)] ?? Number.NaN;
}

/** Prints a figure. One that is not under its limit fails the run. */
export function report(what: string, value: number, limit: number | undefined, unit: string) {
  const missed = limit !== undefined && !(value < limit);
  const against = limit === undefined ? "" : `${missed ? "OVER the " : ""}limit ${limit} ${unit}`;
  console.log(`${what.padEnd(64)}${value.toFixed(value < 10 ? 2 : 0).padStart(6)} ${unit.padEnd(4)}${against}`);
  if (missed) process.exitCode = 1;
}
