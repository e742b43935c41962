import { Splitter, type SplitterProps } from "@mantine/core";
import { useLayoutEffect, useState } from "react";

import { FlowContext } from "../flow/context";
import type { DraftEditor } from "../flow/editor";
import { useFlowState } from "../flow/useFlowState";
import { JobBar } from "../jobs/JobBar";
import { BottomPane } from "../preview/BottomPane";
import { Canvas } from "./Canvas";
import { Commands, CommandsContext, type Popup } from "./commands";
import classes from "./Designer.module.css";
import { Header } from "./Header";
import { Notices } from "./Notices";
import { OpenPopup } from "./Popups";
import { Ribbon } from "./Ribbon";
import { useDesignerKeys } from "./shortcuts";
import { SidePane } from "./SidePane";
import type { StageType } from "./stageTypes";
import { SqlView, YamlView } from "./textViews";
import { useDiagram } from "./useDiagram";

interface SplitProps extends SplitterProps {
  /** Of the handle. */
  label: string;
  /** The second pane's size. */
  size: { initial: `${number}px`; min: `${number}px` };
  second: React.ReactNode;
}

/** Two resizable panes. The second may be absent, and then keeps its size for later. */
function Split({ label, size, children, second, ...splitter }: SplitProps) {
  const [secondSize, setSecondSize] = useState<NonNullable<SplitterProps["sizes"]>[number]>(size.initial);
  return (
    <Splitter
      h="100%"
      lineSize={1}
      withHandle={false}
      step="16px"
      classNames={{ pane: classes.pane, handle: classes.splitHandle }}
      getHandleProps={() => ({ "aria-label": label })}
      sizes={second ? [100, secondSize] : [100]}
      onSizeChange={([, next]) => setSecondSize(next ?? size.initial)}
      {...splitter}
    >
      <Splitter.Pane defaultSize={100} min="120px">
        {children}
      </Splitter.Pane>
      {second && (
        <Splitter.Pane defaultSize={size.initial} min={size.min}>
          {second}
        </Splitter.Pane>
      )}
    </Splitter>
  );
}

interface DesignerProps {
  editor: DraftEditor;
  draft: { id: string; name: string };
  types: StageType[];
}

export function Designer({ editor, draft, types }: DesignerProps) {
  const flow = useFlowState(editor, draft.id, draft.name);
  const diagram = useDiagram(flow, types);
  const [popup, setPopup] = useState<Popup>();
  const scene = { ...diagram, flow, setPopup };
  const [commands] = useState(() => new Commands(scene));
  useLayoutEffect(() => void (commands.scene = scene));
  useDesignerKeys(editor, commands);
  const { pane, view, selected } = flow;

  return (
    <FlowContext value={flow}>
      <CommandsContext value={commands}>
        <div className={classes.column}>
          <Header editor={editor} />
          <Ribbon types={types} />
          <JobBar />
          <Notices editor={editor} />
          <div className={classes.fill}>
            <Split
              label="Resize the side pane"
              size={{ initial: `${innerWidth < 1600 ? 400 : 480}px`, min: "320px" }}
              second={pane && <SidePane pane={pane} tile={diagram.graph.tiles.get(selected ?? "")} />}
            >
              <Split
                orientation="vertical"
                label="Resize the bottom pane"
                size={{ initial: `${Math.round(innerHeight * 0.37)}px`, min: "40px" }}
                second={view !== "sql" && <BottomPane />}
              >
                {view === "canvas" && <Canvas diagram={diagram} types={types} />}
                {view === "sql" && <SqlView />}
                {view === "yaml" && <YamlView onChange={editor.type} />}
              </Split>
            </Split>
          </div>
        </div>
        {popup && <OpenPopup key={popup.kind} popup={popup} types={types} />}
      </CommandsContext>
    </FlowContext>
  );
}
