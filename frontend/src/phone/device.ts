// What kind of place the page runs in, as far as pairing and pushes differ by it.

/** Whether this is the app on a home screen, and not a browser's tab. */
export const installed = matchMedia("(display-mode: standalone)").matches;

// An iPad calls itself a Mac.
const onIOS =
  /iPhone|iPad/.test(navigator.userAgent) || (/Mac/.test(navigator.userAgent) && navigator.maxTouchPoints > 1);

/** iOS pushes only to an installed app, and keeps its storage apart from Safari's. */
export const needsInstalling = onIOS && !installed;
