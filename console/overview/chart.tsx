import { useEffect, useLayoutEffect, useRef, useState } from 'preact/hooks';
import uPlot from 'uplot';
import { Card } from '../components/card.js';
import { clock } from '../format.js';
import { useTheme } from '../theme.js';

const MIN_SPAN_SECONDS = 30;
/** Grid lines are spaced by these steps, so that their labels need no rounding. */
const STEPS = Array.from({ length: 12 }, (_, power) => [0.5, 1, 2].map((step) => step * 10 ** power)).flat();

interface Props {
  title: string;
  /** The times are in seconds since the epoch. */
  times: number[];
  values: number[];
  show: (value: number) => string;
  unit: string;
}

function optionsFor(frame: HTMLElement, show: Props['show'], point: (index: number | null) => void): uPlot.Options {
  // A canvas cannot use CSS variables, so the style sheet passes the theme's colours as the frame's own colours.
  const { color, borderTopColor, outlineColor, fontFamily } = getComputedStyle(frame);
  const axis = { stroke: outlineColor, font: `11px ${fontFamily}`, ticks: { show: false } };
  return {
    width: frame.clientWidth,
    height: frame.clientHeight,
    padding: [10, 12, 0, 0],
    legend: { show: false },
    cursor: { y: false, drag: { x: false, y: false } },
    hooks: { setCursor: [({ cursor }) => point(cursor.idx ?? null)] },
    scales: {
      x: { range: (_, from, to) => [Math.min(from, to - MIN_SPAN_SECONDS), to] },
      y: { range: (_, _min, max) => [0, Math.max(1, max * 1.2)] },
    },
    axes: [
      { ...axis, size: 24, space: 100, grid: { show: false }, values: (_, at) => at.map((time) => clock(time * 1000)) },
      {
        ...axis,
        size: 56,
        space: 26,
        incrs: STEPS,
        grid: { stroke: borderTopColor, width: 1 },
        values: (_, at) => at.map(show),
      },
    ],
    series: [
      {},
      { stroke: color, width: 2, fill: `color-mix(in srgb, ${color} 12%, transparent)`, points: { show: false } },
    ],
  };
}

export function Chart({ title, times, values, show, unit }: Props) {
  const frame = useRef<HTMLDivElement>(null);
  const plot = useRef<uPlot | undefined>(undefined);
  const [pointed, setPointed] = useState<number | null>(null);
  const theme = useTheme();
  const peak = Math.max(0, ...values);
  const drawn = peak > 0 && times.length > 1;

  // The theme decides the colours that are read from the frame.
  useLayoutEffect(() => {
    const element = frame.current;
    if (!element || !drawn) return;
    const made = new uPlot(optionsFor(element, show, setPointed), [times, values], element);
    const resizing = new ResizeObserver(() =>
      made.setSize({ width: element.clientWidth, height: element.clientHeight }),
    );
    resizing.observe(element);
    plot.current = made;
    return () => {
      resizing.disconnect();
      made.destroy();
      plot.current = undefined;
    };
  }, [theme, drawn]);
  useEffect(() => plot.current?.setData([times, values]), [times, values]);

  const at = pointed ?? values.length - 1;
  const reading = (
    <span class="reading-now">
      {pointed !== null && <span class="muted small">{clock((times[at] ?? 0) * 1000)} · </span>}
      <strong>{show(values[at] ?? 0)}</strong>
      <span class="muted small">{unit}</span>
    </span>
  );
  return (
    <Card title={title} aside={reading}>
      {drawn ? (
        <div ref={frame} class="chart" role="img" aria-label={`${title} over time, at most ${show(peak)}${unit}`} />
      ) : (
        <p class="card-body muted small">This chart fills while pages are being fetched.</p>
      )}
    </Card>
  );
}
