import { api, unwrap, useWorkspace } from "../api";
import { NameDialog } from "./NameDialog";

interface DuplicateDialogProps {
  draft: { id: string; name: string };
  /** Whether the designer then opens the copy. */
  opens?: boolean;
  onClose: () => void;
}

export function DuplicateDialog({ draft, ...dialog }: DuplicateDialogProps) {
  const params = { path: { ...useWorkspace().path, draft: draft.id } };
  return (
    <NameDialog
      {...dialog}
      title="Duplicate draft"
      action="Duplicate"
      name={`${draft.name} copy`}
      save={(name) =>
        unwrap(api.POST("/api/workspaces/{workspace}/drafts/{draft}/duplicate", { params, body: { name } }))
      }
    />
  );
}
