#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "flow/flow.h"
#include "server/json.h"

// The one way by which a user's flow gets from the server to a worker, and is opened there.
namespace penstock::server {

class Server;
struct Workspace;

// On the server: the flow's text, the draft's parameter values, the workspace's resources, and what may be reached.
// `draft_id` may be empty. The text is not looked at. The result holds secrets in the clear, so it goes to a worker's
// pipe and nowhere else: to run a flow again, keep its text and bundle it again.
Json bundle_flow(Server& server, const Workspace& workspace, std::string_view yaml, std::string_view draft_id);

// The absolute path, with links followed. A relative one starts at the workspace's files, and its end need not exist.
// Throws an authoring Error unless the workspace may reach it.
std::string resolve_path(Server& server, const Workspace& workspace, std::string_view path);

struct BundleOptions {
  // Changes the document once its parameters are filled in. A path that it adds with no `where` is trusted.
  std::function<void(flow::Item& document)> edit;
  // Changes a stage's options once they have those of its dataset, connection and registry, and have passed the
  // guard. They may hold secrets, which are marked `is_secret`.
  std::function<void(const flow::StageSpec& stage, flow::Item& options)> edit_stage;
  // Then those of `Flow::parameters` that have no `value` are unset, and `flow::missing_parameter` says why.
  bool allow_unset_parameters = false;
  // Where the worker keeps files of its own, besides the workspace's hub, jobs, samples and sessions.
  std::vector<std::string> own_folders;
};

// In a worker: the flow, confined. Throws as `flow::load_flow` does. From then on the process connects to no
// link-local address. `Flow::files` lasts as long as the process; `CompiledFlow::run` uses it, and whoever opens a
// source or runs a job by other means must too.
flow::Flow open_bundle(const Json& bundle, const BundleOptions& options = {});

}  // namespace penstock::server
