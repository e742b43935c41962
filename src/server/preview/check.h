#pragma once

#include <optional>
#include <string>
#include <vector>

#include "server/preview/problems.h"
#include "server/preview/trial.h"

// What can be told of a flow without reading its inputs. openapi.yaml explains the members.
namespace penstock::server::preview {

struct KnownField {
  std::string name;
  std::optional<flow::FieldType> type;
};

struct KnownOutput {
  std::string name;
  bool is_optional = false;
  std::vector<KnownField> fields;
  bool is_open = false;
};

struct StageCheck {
  std::string name;
  flow::Role role = flow::Role::step;
  std::string_view status;
  bool is_live = false;
  std::vector<KnownOutput> outputs;
};

// Throws only for a fault of the whole flow.
std::vector<StageCheck> check_stages(const OpenDraft& draft, Problems& problems);

struct PlanNode {
  std::string_view kind;
  std::string stage;
  std::string detail;
  std::vector<NodeId> inputs;
};

// Of the whole flow, or up to one stage. Empty if that has errors.
std::vector<PlanNode> plan_nodes(const OpenDraft& draft, const std::optional<std::string>& stage, Problems& problems);

}  // namespace penstock::server::preview
