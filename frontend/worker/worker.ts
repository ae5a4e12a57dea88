// The installed app's service worker. It shows pushes, holds no token and caches nothing.
const worker = self as unknown as ServiceWorkerGlobalScope;

/** What the gate pushes: webMessage in mobileapi/push. */
interface Pushed {
  title: string;
  body: string;
  tag: string;
  request?: string;
  badge?: number;
}

worker.addEventListener("install", () => worker.skipWaiting());
worker.addEventListener("activate", (event) => event.waitUntil(worker.clients.claim()));

worker.addEventListener("push", (event) => {
  const { title, body, tag, request, badge }: Pushed = event.data?.json() ?? { title: "Airlock" };
  event.waitUntil(worker.registration.showNotification(title, { body, tag, data: request, icon: "icon-192.png" }));
  if (badge) worker.navigator.setAppBadge?.(badge).catch(() => {}); // not every system has badges
});

worker.addEventListener("notificationclick", (event) => {
  event.notification.close();
  event.waitUntil(openRequest(event.notification.data ?? ""));
});

async function openRequest(id: string) {
  const [page] = await worker.clients.matchAll({ type: "window" });
  page?.postMessage({ review: id });
  await (page ? page.focus() : worker.clients.openWindow(`./#request=${id}`));
}

// An installed app has no address bar, so the browser's own error page would be a dead end.
const unreachable = `<!doctype html><html lang="en"><meta charset="utf-8"><title>Airlock</title>
<meta name="viewport" content="width=device-width, initial-scale=1"><meta name="color-scheme" content="light dark">
<body style="font: 17px/1.5 system-ui; margin: 30vh 24px 0; text-align: center">
<h1>The gate cannot be reached</h1><p>Is Tailscale on, and is the gate's machine awake?</p>
<button style="font: inherit; padding: 10px 24px" onclick="location.reload()">Try again</button>`;

worker.addEventListener("fetch", (event) => {
  if (event.request.mode !== "navigate") return;
  const headers = { "Content-Type": "text/html" };
  event.respondWith(fetch(event.request).catch(() => new Response(unreachable, { status: 503, headers })));
});
