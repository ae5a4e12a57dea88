import { desktop, shell } from "../api/host";
import { helping } from "../app/Help";
import { signOut } from "../app/session";
import { canNotify, chime, notifying, setNotifying, sounding } from "../queue/alerts";
import { Clients, TestButton } from "../setup/Clients";
import { ActionButton, attempt, Button } from "../ui/Button";
import { Item, Page, Section } from "../ui/layout";
import { Companion } from "./Companion";

export function SettingsView() {
  const showHelp = () => {
    helping.value = true;
  };
  return (
    <Page title="Settings">
      <Section title={desktop ? "This app" : "This browser"}>
        <ul class="items">
          {desktop ? <AppSettings bridge={desktop} /> : <BrowserSettings />}
          <Item name="Keyboard shortcuts">
            <Button keys="?" onClick={showHelp}>
              Show
            </Button>
          </Item>
        </ul>
      </Section>
      {desktop && (
        <Section title="Gate">
          <Companion />
        </Section>
      )}
      <Section title="Coding agents">
        <Clients />
        <TestButton />
      </Section>
    </Page>
  );
}

function AppSettings({ bridge }: { bridge: NonNullable<typeof desktop> }) {
  return (
    <>
      <Switch
        name="Do not disturb"
        detail="No notifications. Requests still queue, and still time out."
        on={shell.value?.doNotDisturb ?? false}
        set={(on) => bridge.SetDoNotDisturb(on)}
      />
      <Switch
        name="Launch at login"
        detail="Keep the gate ready for your agents."
        on={shell.value?.launchAtLogin ?? false}
        set={(on) => bridge.SetLaunchAtLogin(on)}
      />
    </>
  );
}

function BrowserSettings() {
  async function setSounding(on: boolean) {
    sounding.value = on;
    if (on) chime();
  }
  return (
    <>
      {canNotify && (
        <Switch
          name="Notifications"
          detail="When a request arrives while you are in another window."
          on={notifying.value}
          set={setNotifying}
        />
      )}
      <Switch name="Sound" detail="A short chime for a new request." on={sounding.value} set={setSounding} />
      <Item name="Signed in">
        <ActionButton action={signOut}>Sign out</ActionButton>
      </Item>
    </>
  );
}

function Switch({
  name,
  detail,
  on,
  set,
}: {
  name: string;
  detail: string;
  on: boolean;
  set: (on: boolean) => Promise<void>;
}) {
  return (
    <Item name={name} detail={detail}>
      <button
        type="button"
        class="switch"
        role="switch"
        aria-label={name}
        aria-checked={on}
        onClick={() => attempt(() => set(!on))}
      />
    </Item>
  );
}
