const ring = "M12 3a9 9 0 1 0 0 18 9 9 0 0 0 0-18z";

const paths = {
  logo: "M10 3.5a8.7 8.7 0 0 0 0 17zM14 3.5a8.7 8.7 0 0 1 0 17z",
  queue: "M3 13h5l1.5 3h5l1.5-3h5M3 13l3-8h12l3 8v5a1 1 0 0 1-1 1H4a1 1 0 0 1-1-1z",
  history: `${ring}M12 7v5l3 2`,
  grants: "M8 11a4.5 4.5 0 1 0 0 9 4.5 4.5 0 0 0 0-9zM11.5 12.5 20 4M16.5 7.5l3 3",
  devices:
    "M12 16H4a1 1 0 0 1-1-1V6a1 1 0 0 1 1-1h14a1 1 0 0 1 1 1v1M7 20h5M16 10h4a1 1 0 0 1 1 1v8a1 1 0 0 1-1 1h-4a1 1 0 0 1-1-1v-8a1 1 0 0 1 1-1z",
  status: "M3 12h4l3-7 4 14 3-7h4",
  settings: "M4 7h9M17 7h3M4 17h3M11 17h9M15 5a2 2 0 1 0 0 4 2 2 0 0 0 0-4zM9 15a2 2 0 1 0 0 4 2 2 0 0 0 0-4z",
  pause: `${ring}M10 9v6M14 9v6`,
  resume: `${ring}M10 8.5v7l5.5-3.5z`,
  hold: "M12 3l7.5 3v5.5c0 4.5-3 8-7.5 9.5-4.5-1.5-7.5-5-7.5-9.5V6zM12 8v4.5M12 16v.01",
  warning: "M12 4l9 16H3zM12 10v4M12 17v.01",
  check: "M5 12.5l4.5 4.5L19 7.5",
  down: "M12 5v14M6 13l6 6 6-6",
  next: "M9 5l7 7-7 7",
  previous: "M15 5l-7 7 7 7",
  search: "M10.5 4a6.5 6.5 0 1 0 0 13 6.5 6.5 0 0 0 0-13zM15.5 15.5 20 20",
};

export type IconName = keyof typeof paths;

export function Icon({ name }: { name: IconName }) {
  return (
    <svg class={`icon icon-${name}`} viewBox="0 0 24 24" aria-hidden="true">
      <path d={paths[name]} />
    </svg>
  );
}
