// A browser's sign-in. The window has none: the shell holds its credential.
import { signal } from "@preact/signals";
import { get, messageOf, post, remove, request } from "../api/client";
import { keepToken } from "../api/host";
import type { Devices, Session, SignIn } from "../api/wire";

export const signingIn = signal(false);
/** Why this browser is signed out, if not by choice. */
export const signInProblem = signal("");

const codeIn = (text: string) => /#link=([\w-]+)/.exec(text)?.[1];

export function browserName() {
  const first = (names: Record<string, string>) =>
    Object.entries(names).find(([mark]) => navigator.userAgent.includes(mark))?.[1];
  const browser = first({ Edg: "Edge", Firefox: "Firefox", Chrome: "Chrome", Safari: "Safari" }) ?? "Browser";
  const system = first({
    iPhone: "iPhone",
    iPad: "iPad",
    Android: "Android",
    Mac: "macOS",
    Windows: "Windows",
    Linux: "Linux",
  });
  return system ? `${browser} on ${system}` : browser;
}

/** Spends the code of a one-time link. */
export async function redeem(code: string, name: string) {
  const body: SignIn = { code, name };
  keepToken((await post<Session>("mobile/session", body)).token);
}

/** Signs in with a one-time link or an admin token. */
export async function signIn(linkOrToken: string) {
  signInProblem.value = "";
  const code = codeIn(linkOrToken);
  if (code) return redeem(code, browserName());
  if (!/^[!-~]+$/.test(linkOrToken) || linkOrToken.includes("://")) {
    throw new Error("That is not a token or a whole sign-in link. A link ends in #link= and a code.");
  }
  await request("health", { headers: { Authorization: `Bearer ${linkOrToken}` } });
  keepToken(linkOrToken);
}

/** Spends the link in the address, if there is one, and takes it out of the address. */
export async function signInFromAddress() {
  const link = location.hash;
  if (!codeIn(link)) return;
  history.replaceState(null, "", location.pathname + location.search);
  signingIn.value = true;
  await signIn(link).catch((error) => {
    signInProblem.value = messageOf(error);
  });
  signingIn.value = false;
}

/** Revokes this browser's own token. A pasted admin token may be in use elsewhere, so it is only forgotten. */
export async function signOut() {
  try {
    const { devices } = await get<Devices>("mobile/devices");
    if (devices.some((device) => device.current && device.platform === "browser")) await remove("mobile/device");
  } finally {
    keepToken("");
    signInProblem.value = "";
  }
}
