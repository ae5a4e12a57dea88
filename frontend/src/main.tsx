import { render } from "preact";
import { desktop } from "./api/host";
import { App } from "./app/App";
import { start } from "./app/start";
import "./ui/theme.css";
import "./ui/controls.css";
import "./ui/layout.css";
import "./app/app.css";
import "./call/call.css";
import "./queue/queue.css";
import "./history/history.css";
import "./grants/grants.css";
import "./phone/phone.css";

start();
render(<App />, document.body);

// A window that starts hidden paints no frame to wait for.
const ready = () => desktop?.Ready();
if (document.hidden) void ready();
else requestAnimationFrame(() => setTimeout(ready));
