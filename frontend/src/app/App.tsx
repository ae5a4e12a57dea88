import { useFetched } from "../api/changes";
import { isSignedIn } from "../api/host";
import type { Health } from "../api/wire";
import { DevicesView } from "../devices/DevicesView";
import { GrantsView } from "../grants/GrantsView";
import { HistoryView } from "../history/HistoryView";
import { Pairing, pairingCode } from "../phone/Pairing";
import { QueueView } from "../queue/QueueView";
import { SettingsView } from "../settings/SettingsView";
import { StatusView } from "../status/StatusView";
import { useKeys } from "../ui/keys";
import { Loading } from "../ui/layout";
import { Toast } from "../ui/toast";
import { Banner } from "./Banner";
import { Help, helping } from "./Help";
import { Nav } from "./Nav";
import { SignedOut } from "./SignedOut";
import { signingIn } from "./session";
import { show, view, views } from "./views";

export function App() {
  if (signingIn.value) return <Loading />;
  if (pairingCode.value) return <Pairing />;
  return isSignedIn() ? <SignedIn /> : <SignedOut />;
}

function SignedIn() {
  const health = useFetched<Health>("health", "health");
  useKeys({
    ...Object.fromEntries(views.map((name, i) => [i + 1, () => show(name)])),
    "?": () => {
      helping.value = true;
    },
  });
  const pages = {
    queue: <QueueView />,
    history: <HistoryView />,
    grants: <GrantsView />,
    devices: <DevicesView />,
    status: <StatusView health={health} />,
    settings: <SettingsView />,
  };
  return (
    <div class="app">
      <Nav degraded={health.data?.status === "degraded"} />
      <main>
        <Banner />
        {pages[view.value]}
        <Toast />
      </main>
      <Help />
    </div>
  );
}
