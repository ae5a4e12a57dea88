import { useState } from "preact/hooks";
import { useFetched } from "../api/changes";
import { post, remove } from "../api/client";
import { tickingTime } from "../api/clock";
import { desktop } from "../api/host";
import type { Device, Devices, Link, Phone } from "../api/wire";
import { signOut } from "../app/session";
import { Text } from "../call/Text";
import { visibleLine } from "../call/visible";
import { PairDialog } from "../phone/PairDialog";
import { PushSection, TestPushButton } from "../phone/PushSection";
import { TailnetSection } from "../phone/TailnetSection";
import { ActionButton, Button } from "../ui/Button";
import { CopyButton } from "../ui/CopyButton";
import { Confirm, Dialog } from "../ui/Dialog";
import { countdown, moment } from "../ui/format";
import { Empty, Item, Loaded, Page, Pill } from "../ui/layout";

const platforms: Record<string, string> = {
  ios: "iOS app",
  browser: "Browser",
  desktop: "Desktop app",
  token: "Admin token",
};

export function DevicesView() {
  const fetched = useFetched<Devices>("mobile/devices", "devices");
  const [link, setLink] = useState<Link>();
  const [doomed, setDoomed] = useState<Device>();
  const [pairing, setPairing] = useState(false);
  const phone = useFetched<Phone>("mobile/phone", "health").data;
  const self = fetched.data?.devices.find((device) => device.current && device.platform === "browser");

  function list({ devices }: Devices) {
    if (devices.length === 0) {
      return (
        <Empty icon="devices" title="No other devices">
          <p>Pair a phone, or sign in a browser or another computer, to answer requests from there.</p>
        </Empty>
      );
    }
    return (
      <ul class="items">
        {devices.map((device) => (
          <Item
            key={device.id}
            name={<Text>{device.name}</Text>}
            detail={`${platforms[device.platform] ?? "Device"} · added ${moment(device.createdAt)} · last seen ${moment(device.updatedAt)}`}
          >
            {device.current && <Pill tone="good">This device</Pill>}
            {device.push && !device.current && <TestPushButton device={device} />}
            <Button onClick={() => setDoomed(device)}>Revoke…</Button>
          </Item>
        ))}
      </ul>
    );
  }

  return (
    <Page
      title="Devices"
      lead="Each of these can approve any request."
      actions={
        phone?.manages && (
          <>
            <ActionButton action={async () => setLink(await post<Link>("mobile/links"))}>New sign-in link</ActionButton>
            <Button look="primary" onClick={() => setPairing(true)}>
              Pair a phone
            </Button>
          </>
        )
      }
    >
      <Loaded from={fetched}>{list}</Loaded>
      {self && phone?.pushKey && <PushSection device={self} pushKey={phone.pushKey} />}
      {phone && <TailnetSection phone={phone} />}
      {pairing && phone && fetched.data && (
        <PairDialog phone={phone} devices={fetched.data.devices} close={() => setPairing(false)} />
      )}
      {link && <LinkDialog link={link} close={() => setLink(undefined)} />}
      {doomed && (
        <Confirm
          title={`Revoke ${visibleLine(doomed.name)}?`}
          verb="Revoke"
          action={() =>
            doomed.id === self?.id ? signOut() : remove(`mobile/devices/${encodeURIComponent(doomed.id)}`)
          }
          onClose={() => setDoomed(undefined)}
        >
          It is signed out at once, and needs a new link or token to come back.
        </Confirm>
      )}
    </Page>
  );
}

function LinkDialog({ link, close }: { link: Link; close: () => void }) {
  // Behind a proxy, this page's address is the one that works, and the gate does not know it.
  const address = desktop ? (link.url ?? link.code) : new URL(`./#link=${link.code}`, location.href).href;
  const left = Date.parse(link.expiresAt) - tickingTime();
  return (
    <Dialog title="Sign in another device" onClose={close}>
      <p>
        Open this in a browser, or paste it into the desktop app's settings. Whoever uses it can approve requests, so
        keep it from agents.
      </p>
      <input
        type="text"
        class="mono"
        aria-label="Sign-in link"
        readOnly
        value={address}
        onFocus={(event) => event.currentTarget.select()}
      />
      <p class="muted">{left > 0 ? `It works once, for another ${countdown(left)}.` : "It has expired."}</p>
      <div class="actions">
        <Button onClick={close}>Done</Button>
        <CopyButton look="primary" text={address}>
          Copy
        </CopyButton>
      </div>
    </Dialog>
  );
}
