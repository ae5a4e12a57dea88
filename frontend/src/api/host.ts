// The one module that knows whether the app runs in the Wails window or in a browser.
import { signal } from "@preact/signals";

/** What the desktop shell reports about itself. */
interface Shell {
  /** The address of the gate in companion mode, or "" for this computer's. */
  remote: string;
  /** Why there is no gate. */
  problem: string;
  doNotDisturb: boolean;
  launchAtLogin: boolean;
}

interface Bridge {
  OpenStream(id: string): Promise<void>;
  CloseStream(id: string): Promise<void>;
  Ready(): Promise<void>;
  Shell(): Promise<Shell>;
  SetDoNotDisturb(on: boolean): Promise<void>;
  SetLaunchAtLogin(on: boolean): Promise<void>;
  Attach(addressOrLink: string, token: string): Promise<void>;
  Detach(): Promise<void>;
  Save(apiPath: string, fileName: string): Promise<void>;
}

declare global {
  interface Window {
    go?: { desktop?: { Bridge?: Bridge } };
    runtime: { EventsOn<T>(name: string, listener: (data: T) => void): () => void; BrowserOpenURL(url: string): void };
  }
}

/** The desktop shell's methods. A browser has none. */
export const desktop = window.go?.desktop?.Bridge;
export const surface = desktop ? "window" : "dashboard";
export const shell = signal<Shell | undefined>(undefined);

/** Keeps `shell` current, and passes on the shell's wish to show a request. */
export function followShell(onReview: (id: string) => void) {
  if (!desktop) return;
  const refresh = async () => {
    shell.value = await desktop.Shell();
  };
  window.runtime.EventsOn("shell", refresh);
  window.runtime.EventsOn("review", onReview);
  void refresh();
}

// Gates behind one proxy share an origin, and so its storage.
const tokenKey = `airlock.token:${new URL(".", location.href).pathname}`;
export const token = signal(localStorage.getItem(tokenKey) ?? "");
addEventListener("storage", () => {
  token.value = localStorage.getItem(tokenKey) ?? "";
});

export function keepToken(value: string) {
  if (value) localStorage.setItem(tokenKey, value);
  else localStorage.removeItem(tokenKey);
  token.value = value;
}

export function isSignedIn() {
  return desktop !== undefined || token.value !== "";
}

/** Fetches a relative API path as this approver. In the window, the shell adds the credential. */
export function send(path: string, init: RequestInit = {}) {
  const headers = new Headers(init.headers);
  if (token.peek() && !headers.has("Authorization")) headers.set("Authorization", `Bearer ${token.peek()}`);
  return fetch(path, { ...init, headers, cache: "no-store" });
}

/** Passes on the event stream's text until it ends or `stop` is aborted. */
export async function readStream(onText: (text: string) => void, stop: AbortSignal) {
  if (desktop) return readShellStream(desktop, onText, stop);
  const response = await send("mobile/approvals/stream?extended=1&args=text", { signal: stop });
  if (!response.ok || !response.body) return;
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  for (let piece = await reader.read(); !piece.done; piece = await reader.read()) onText(piece.value);
}

// Wails buffers responses, so the shell relays the stream as events.
async function readShellStream(bridge: Bridge, onText: (text: string) => void, stop: AbortSignal) {
  const id = Math.random().toString(36).slice(2);
  let unsubscribe = () => {};
  try {
    await new Promise<void>((resolve, reject) => {
      stop.addEventListener("abort", () => resolve());
      unsubscribe = window.runtime.EventsOn<string | null>(`stream:${id}`, (text) =>
        typeof text === "string" ? onText(text) : resolve(),
      );
      bridge.OpenStream(id).catch(reject);
    });
  } finally {
    unsubscribe();
    void bridge.CloseStream(id);
  }
}

/** Saves what an API path answers as a file. In a browser, `get` fetches it. */
export async function saveAs(fileName: string, path: string, get: (path: string) => Promise<Response>) {
  if (desktop) return desktop.Save(`/${path}`, fileName);
  const link = document.createElement("a");
  link.href = URL.createObjectURL(await (await get(path)).blob());
  link.download = fileName;
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

/** Opens another site in the person's own browser. */
export function openOutside(url: string) {
  if (desktop) window.runtime.BrowserOpenURL(url);
  else open(url, "_blank", "noreferrer");
}
