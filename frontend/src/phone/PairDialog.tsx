import { useEffect, useState } from "preact/hooks";
import { messageOf, post } from "../api/client";
import { tickingTime } from "../api/clock";
import type { Device, Link, Phone } from "../api/wire";
import { Text } from "../call/Text";
import { visibleLine } from "../call/visible";
import { Button } from "../ui/Button";
import { CopyButton } from "../ui/CopyButton";
import { Dialog } from "../ui/Dialog";
import { countdown } from "../ui/format";
import { Loading, Problem } from "../ui/layout";
import { toast } from "../ui/toast";
import { TailnetSignIn } from "./TailnetSection";

/** Shows a QR code once a phone can reach the gate, and closes when one has paired. */
export function PairDialog({ phone, devices, close }: { phone: Phone; devices: Device[]; close: () => void }) {
  const [known] = useState(devices);
  const newcomer = devices.find(({ id, paired }) => paired && !known.some((device) => device.id === id));
  useEffect(() => {
    if (!newcomer) return;
    toast(`${visibleLine(newcomer.name)} is paired.`);
    close();
  }, [newcomer?.id]);
  return (
    <Dialog title="Pair a phone" onClose={close}>
      {phone.url ? (
        <Code key={phone.url} close={close} />
      ) : (
        <>
          <p>
            <Text>{phone.problem ?? ""}</Text>
          </p>
          <div class="actions">
            <Button onClick={close}>Close</Button>
            <TailnetSignIn url={phone.tailnet?.signInUrl} />
          </div>
        </>
      )}
    </Dialog>
  );
}

function Code({ close }: { close: () => void }) {
  const [link, setLink] = useState<Link>();
  const [problem, setProblem] = useState("");
  function renew() {
    setProblem("");
    post<Link>("mobile/pairings").then(setLink, (error) => setProblem(messageOf(error)));
  }
  useEffect(renew, []);
  const left = link ? Date.parse(link.expiresAt) - tickingTime() : 0;
  return (
    <>
      <p>Scan this with the phone's camera. The phone must be on the gate's network, with Tailscale on.</p>
      {!link && !problem && <Loading />}
      {left > 0 && <img class="qr" src={link?.qr} alt="QR code of the pairing link" />}
      {link && <p class="muted">{left > 0 ? `It works once, for another ${countdown(left)}.` : "It has expired."}</p>}
      <Problem>{problem}</Problem>
      <div class="actions">
        {left > 0 && link?.url && <CopyButton text={link.url}>Copy link</CopyButton>}
        {left <= 0 && (link || problem) && <Button onClick={renew}>New code</Button>}
        <Button onClick={close}>Done</Button>
      </div>
    </>
  );
}
