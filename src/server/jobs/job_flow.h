#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "flow/compile.h"
#include "server/jobs/file_tracker.h"
#include "server/jobs/protocol.h"

namespace penstock::server {

// In a worker: a job's flow, compiled, and told of in the words of the web app.
class JobFlow {
 public:
  // Throws for an error in the flow.
  explicit JobFlow(const JobOrder& order);

  bool is_live() const { return is_live_; }
  FileTracker& files() { return *files_; }
  // As the API has them; the stages lack their figures, and are in the order of a RunReport's.
  const Json& stages() const { return stages_; }
  const Json& outputs() const { return outputs_; }
  // Only once. Without a `start` of its own the flow's setting holds.
  RunReport run(RunOptions options, std::optional<OutputStart> start);

  // Without secrets, and with paths that start at the workspace's files.
  std::string shown(std::string text) const;
  // Names the stage, if the message tells which, and leaves out the command line's options.
  JobError error(std::string level, const Diagnostic& diagnostic) const;
  // The output whose open file a failure says is damaged or gone, if it says that.
  std::vector<std::string> spoiled_outputs(const Diagnostic& failure) const;

 private:
  void describe_outputs(const std::map<std::string, flow::Item>& options);

  const JobOrder& order_;
  std::optional<FileTracker> files_;
  std::optional<flow::CompiledFlow> compiled_;
  bool is_live_ = false;
  Json stages_;
  Json outputs_ = Json::array();
};

}  // namespace penstock::server
