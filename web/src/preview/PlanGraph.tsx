import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { useId } from "react";

import { api, type Schemas, unwrap } from "../api";
import { solveLayout } from "../designer/autoLayout";
import { Loaded } from "../ui";
import { WhyNot } from "./Findings";
import classes from "./preview.module.css";
import { useDraftCall } from "./usePreview";

const box = { width: 190, height: 80 };

async function layOut({ nodes, edges, problems }: Schemas["PlanGraph"]) {
  const positions = await solveLayout({
    id: "plan",
    layoutOptions: { "elk.algorithm": "layered", "elk.layered.spacing.nodeNodeBetweenLayers": "36" },
    children: nodes.map(({ id }) => ({ id: String(id), ...box })),
    edges: edges.map(({ from, to }, index) => ({
      id: `edge ${index}`,
      sources: [String(from)],
      targets: [String(to)],
    })),
  });
  const placeOf = (id: number) => positions.get(String(id)) ?? { x: 0, y: 0 };
  const placed = nodes.map((node) => ({ ...node, ...placeOf(node.id) }));
  return {
    problems,
    nodes: placed,
    width: Math.max(0, ...placed.map(({ x }) => x)) + box.width + 12,
    height: Math.max(0, ...placed.map(({ y }) => y)) + box.height + 12,
    curves: edges.map(({ from, to }) => {
      const [start, end] = [placeOf(from), placeOf(to)];
      const [left, leftY, rightY] = [start.x + box.width, start.y + box.height / 2, end.y + box.height / 2];
      return `M${left},${leftY} H${end.x - 34} C${end.x - 18},${leftY} ${end.x - 22},${rightY} ${end.x - 6},${rightY}`;
    }),
  };
}

/** The optimised plan up to a stage. Rows flow from left to right. */
export function PlanGraph({ stage }: { stage: string }) {
  const { params, text } = useDraftCall();
  const arrow = useId();
  const plan = useQuery<Awaited<ReturnType<typeof layOut>>>({
    queryKey: ["plan", params.path, stage, text],
    queryFn: ({ signal }) =>
      unwrap(
        api.POST("/api/workspaces/{workspace}/drafts/{draft}/plan", { params, body: { text, stage }, signal }),
      ).then(layOut),
    placeholderData: keepPreviousData,
    gcTime: 0,
  });
  return (
    <Loaded query={plan}>
      {({ nodes, curves, width, height, problems }) =>
        nodes.length === 0 ? (
          <WhyNot stage={stage} problems={problems} error={undefined} />
        ) : (
          <section aria-label="Query plan" tabIndex={0} className={classes.plan}>
            <div style={{ width, height }}>
              <svg width={width} height={height} aria-hidden>
                <marker id={arrow} markerWidth={4} markerHeight={6} refY={3} orient="auto">
                  <path d="M0,0 L4,3 L0,6" fill="currentColor" />
                </marker>
                {curves.map((curve, index) => (
                  <path
                    key={index}
                    d={curve}
                    fill="none"
                    stroke="currentColor"
                    strokeWidth={1.5}
                    markerEnd={`url(#${arrow})`}
                  />
                ))}
              </svg>
              <div role="list">
                {nodes.map(({ id, kind, stage, detail, x, y }) => (
                  <div
                    key={id}
                    role="listitem"
                    title={detail}
                    className={classes.planNode}
                    style={{ left: x, top: y, ...box }}
                  >
                    <b>{kind}</b> {stage}
                    <code>{detail}</code>
                  </div>
                ))}
              </div>
            </div>
          </section>
        )
      }
    </Loaded>
  );
}
