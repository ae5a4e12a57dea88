import { post } from "../api/client";
import type { Deliveries, Device } from "../api/wire";
import { ActionButton } from "../ui/Button";
import { Item, Section } from "../ui/layout";
import { toast } from "../ui/toast";
import { needsInstalling } from "./device";
import { canPush, subscribe, unsubscribe } from "./push";

export function TestPushButton({ device }: { device: Device }) {
  async function test() {
    const { deliveries } = await post<Deliveries>(`mobile/push/test?device=${encodeURIComponent(device.id)}`);
    const [delivery] = deliveries;
    if (delivery?.state === "ok") toast("A test push is on its way.");
    else throw new Error(`Not delivered: ${delivery?.detail ?? "the config has no channel for this device"}.`);
  }
  return <ActionButton action={test}>Test push</ActionButton>;
}

/** Turns this browser's pushes on and off. */
export function PushSection({ device, pushKey }: { device: Device; pushKey: string }) {
  function state() {
    if (needsInstalling) return "Add Airlock to the Home Screen, and pair it from there, to get notifications.";
    if (!canPush) return "This browser cannot get pushes from this address.";
    return device.push ? "On. A tap on one opens its request." : "Hear of requests while Airlock is closed.";
  }
  return (
    <Section title="Notifications">
      <ul class="items">
        <Item name="Pushes to this device" detail={state()}>
          {device.push && <TestPushButton device={device} />}
          {canPush && device.push && <ActionButton action={unsubscribe}>Turn off</ActionButton>}
          {canPush && !device.push && (
            <ActionButton look="primary" action={() => subscribe(pushKey)}>
              Turn on
            </ActionButton>
          )}
        </Item>
      </ul>
    </Section>
  );
}
