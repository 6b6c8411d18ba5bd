const RING = 'M12 3a9 9 0 1 0 0 18 9 9 0 0 0 0-18z';

const PATHS = {
  alert: 'M12 4l9.5 16h-19zM12 10v4.5M12 17.3v.2',
  arrow: 'M4 12h16M14 6l6 6-6 6',
  check: `${RING}M8 12.3l2.8 2.7L16 9.5`,
  close: 'M6 6l12 12M18 6L6 18',
  down: 'M6 9l6 6 6-6',
  download: 'M12 4v11M7 10.5l5 5 5-5M4 20h16',
  filter: 'M4 6h16M7 12h10M10 18h4',
  info: `${RING}M12 11v5.5M12 7.7v.2`,
  keyboard: 'M3 6h18v12H3zM7 10h.1M12 10h.1M17 10h.1M8 14.5h8',
  leave: 'M10 4H4v16h6M9 12h12M16 7l5 5-5 5',
  lock: 'M5 11h14v10H5zM8 11V7a4 4 0 0 1 8 0v4',
  moon: 'M20 14.5A8.5 8.5 0 1 1 9.5 4a7 7 0 0 0 10.5 10.5z',
  outside: 'M14 4h6v6M20 4l-9 9M18 14v6H4V6h6',
  page: 'M6 3h8l5 5v13H6zM10 13h5M10 17h5',
  play: 'M7 4.5l12 7.5-12 7.5z',
  plus: 'M12 5v14M5 12h14',
  queue: 'M4 6h16M4 12h16M4 18h10',
  refresh: 'M20 4v5h-5M19.5 9A8 8 0 1 0 20 13',
  search: 'M10.5 4a6.5 6.5 0 1 0 0 13 6.5 6.5 0 0 0 0-13zM15.5 15.5L20 20',
  stop: 'M6 6h12v12H6z',
  sun: 'M12 8a4 4 0 1 0 0 8 4 4 0 0 0 0-8zM12 2v2M12 20v2M2 12h2M20 12h2M5 5l1.4 1.4M17.6 17.6L19 19M5 19l1.4-1.4M17.6 6.4L19 5',
};

export type IconName = keyof typeof PATHS;

export const Icon = ({ name }: { name: IconName }) => (
  <svg class="icon" viewBox="0 0 24 24" aria-hidden="true">
    <path d={PATHS[name]} />
  </svg>
);
