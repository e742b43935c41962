export { accountKey, useAccount, useWorkspace, WorkspaceContext, type Role, type Workspace } from "./account";
export { api, ApiError, unwrap, type Schemas } from "./client";
export { queryClient, useAction } from "./queries";
