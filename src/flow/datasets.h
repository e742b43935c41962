#pragma once

#include <optional>
#include <string>
#include <vector>

#include "flow/flow.h"

// What several inputs and outputs share: connections within a flow, and datasets between flows.
namespace penstock::flow {

struct Connection {
  Text type;
  std::optional<Text> folder;  // Of files: where relative paths start.
  Item options;                // Any that the inputs or outputs of its type have.
};

template <>
struct Codec<Connection> {
  static Form form() { return {.kind = Form::Kind::record}; }
  static Connection read(const Item& item);
};

std::vector<std::string> connection_types();
Form connection_form(const std::string& type_name);

// The stage's options, with those of its `dataset` and `connection` in the place of these keys.
Item with_shared_options(Item stage, Role role, const std::vector<Named<Connection>>& connections, Flow& flow);

// The steps of that, for a Host.
std::string dataset_path(const Text& name, const Flow& flow);
Item load_dataset(const Text& name, Flow& flow);
void add_dataset(Item& stage, Role role, const Item& dataset);
// `named` is a name, or the connection itself.
Connection find_connection(const Item& named, const std::vector<Named<Connection>>& connections);
void add_connection(Item& stage, Role role, const Connection& connection, const Flow& flow);

}  // namespace penstock::flow
