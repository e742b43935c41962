#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "flow/wiring.h"
#include "server/guard/bundle.h"
#include "server/sessions/queued_row.h"

namespace penstock::server {

// One version of a draft, planned as a job would be, but so that it can be cut apart between its stages.
class SessionPlan {
 public:
  struct Port {
    std::string name;  // Folded.
    NodeId node = 0;
    RowFormPtr form;
    bool is_live = false;
    bool carries_rejects = false;  // To a `rejects` step, whose `node` this is.
  };
  struct Inlet {
    std::string from;            // As the flow spells it.
    std::string writer;          // Folded.
    const Port* port = nullptr;  // Null unless the writer is sound.
    bool is_ahead_of_mask = false;
  };
  struct Stage {
    std::string name;
    flow::Role role = flow::Role::step;
    std::vector<Inlet> inlets;
    std::vector<Port> ports;
    std::optional<Diagnostic> error;  // Then it cannot run.
    std::string type;
    StageId id = 0;
    bool is_live = false;
    // These hold secrets. A stage goes on undisturbed through an edit that leaves its signature as it was.
    std::string options;
    std::string signature;
    std::string masks;  // The options of those that its rows have passed.
  };
  // A flow with sources and sinks that no job has used.
  struct Lowered {
    flow::Flow flow;
    flow::Assembly assembly;
    std::vector<flow::LoweredStage> stages;
  };

  // Throws unless the flow's errors all concern single stages.
  SessionPlan(const Json& bundle, Time start);

  const flow::Flow& flow() const { return flow_; }
  const Plan& plan() const { return plan_; }
  Time start() const { return start_; }
  // By folded name.
  const std::map<std::string, Stage>& stages() const { return stages_; }
  bool is_same_as(const SessionPlan& other) const;
  std::unique_ptr<Lowered> lower() const;

 private:
  void note_document(flow::Item& document);
  void note_options(const std::string& stage, const flow::Item& options);
  void note_errors(const Lowered& lowered);
  void add_ports(Lowered& lowered);
  void add_reject_ports(const std::shared_ptr<const Plan>& original);
  RowForm form_of(std::vector<ColumnId> columns, const std::shared_ptr<const Plan>& original) const;
  void connect(const Lowered& lowered);
  void trace_masks();
  std::string signature_of(const Stage& stage) const;

  Time start_;
  std::string shared_options_;
  std::map<std::string, Stage> stages_;
  std::map<std::string, std::string> unset_;  // By stage: its texts that hold a parameter with no value.
  flow::Flow flow_;
  Plan plan_;
};

}  // namespace penstock::server
