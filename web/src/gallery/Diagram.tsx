import { useMemo } from "react";
import { bodyHeight, gap, tileWidth } from "../designer/geometry";
import { StageIcon } from "../designer/StageIcon";
import { readLayout, readStages } from "../flow/stages";
import { parseFlow } from "../flow/text";
import classes from "./Gallery.module.css";

interface DiagramProps {
  /** A flow that has a layout. */
  text: string;
  height: number;
  labelled?: boolean;
  /** Instead of the input's own label. */
  inputLabel?: string;
}

const icon = 30;

/** A flow in small, with an icon for each stage. */
export function Diagram({ text, height, labelled, inputLabel }: DiagramProps) {
  const cell = labelled ? { width: 116, height: 68 } : { width: 64, height: 42 };
  const flow = useMemo(() => {
    const parsed = parseFlow(text);
    return parsed.problem ? {} : parsed.flow;
  }, [text]);
  const layout = readLayout(flow);
  const stages = readStages(flow).map((stage) => {
    const { x, y } = layout.get(stage.name) ?? { x: 0, y: 0 };
    return {
      ...stage,
      label: (stage.role === "input" && inputLabel) || stage.label,
      x: (x / (tileWidth + gap.x) + 0.5) * cell.width,
      y: (y / (bodyHeight + gap.y)) * cell.height + icon / 2 + 6,
    };
  });
  const size = {
    width: Math.max(...stages.map(({ x }) => x)) + cell.width / 2,
    height: Math.max(...stages.map(({ y }) => y)) + cell.height - icon / 2 - 6,
  };
  const wires = stages.flatMap((to) =>
    stages
      .filter(({ name }) => to.from.some(({ stage }) => stage === name))
      .map((from) => {
        const middle = (from.x + to.x) / 2;
        return `M${from.x + icon / 2} ${from.y}C${middle} ${from.y} ${middle} ${to.y} ${to.x - icon / 2} ${to.y}`;
      }),
  );

  return (
    <div className={classes.diagram} style={{ height }}>
      <svg
        {...size}
        viewBox={`0 0 ${size.width} ${size.height}`}
        role="img"
        aria-label={`Stages: ${stages.map(({ label }) => label).join(", ")}`}
      >
        <path className={classes.wire} d={wires.join("")} />
        {stages.map(({ name, role, type, label, x, y }) => (
          <g key={name} transform={`translate(${x} ${y})`}>
            <foreignObject x={-icon / 2} y={-icon / 2} width={icon} height={icon} style={{ lineHeight: 0 }}>
              <StageIcon role={role} type={type} size={icon} />
            </foreignObject>
            {labelled && (
              <text y={icon} className={classes.label}>
                {label.length > 20 ? `${label.slice(0, 19)}…` : label}
              </text>
            )}
          </g>
        ))}
      </svg>
    </div>
  );
}
