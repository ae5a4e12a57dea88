import { saveAs, send } from "./host";
import type { Error as Failure } from "./wire";

/** A refusal by the gate, or with status 0 a failure to reach it. */
class ApiError extends Error {
  constructor(
    message: string,
    readonly status: number,
  ) {
    super(message);
  }
}

export function hasStatus(error: unknown, ...statuses: number[]) {
  return error instanceof ApiError && statuses.includes(error.status);
}

/** The message of anything thrown, as a sentence. The shell rejects with bare strings. */
export function messageOf(error: unknown) {
  const message = error instanceof Error ? error.message : String(error);
  return message.replace(/^[a-z](?=[a-z]* )/, (first) => first.toUpperCase());
}

export async function request(path: string, init?: RequestInit) {
  const response = await send(path, init).catch(() => {
    throw new ApiError("The gate cannot be reached.", 0);
  });
  if (response.ok) return response;
  // A proxy in between may answer with something other than JSON.
  const failure: Partial<Failure> = await response.json().catch(() => ({}));
  throw new ApiError(failure.error ?? `The gate answered with status ${response.status}.`, response.status);
}

export async function get<T>(path: string, signal?: AbortSignal): Promise<T> {
  return (await request(path, { signal })).json();
}

/** Posts a value, or a string that is JSON already. */
export async function post<T>(path: string, value: object | string = {}): Promise<T> {
  const body = typeof value === "string" ? value : JSON.stringify(value);
  return (await request(path, { method: "POST", headers: { "Content-Type": "application/json" }, body })).json();
}

export async function remove(path: string) {
  await request(path, { method: "DELETE" });
}

export function download(fileName: string, path: string) {
  return saveAs(fileName, path, request);
}
