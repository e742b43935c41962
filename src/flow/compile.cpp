#include "flow/compile.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <utility>

#include "base/text.h"
#include "plan/explain.h"
#include "plan/optimise.h"

namespace penstock::flow {
namespace {

// Lowers each stage after those that it reads.
class Wiring {
 public:
  Wiring(const Flow& flow, Assembly& assembly) : flow_(flow), assembly_(assembly), plan_(assembly.job.plan) {
    for (const StageSpec& spec : flow.stages) {
      by_name_.emplace(fold_name(spec.name.value), stages_.size());
      stages_.push_back({.spec = &spec});
    }
  }

  // Returns the stages whose options hold a secret.
  std::vector<StageId> lower_all() {
    std::vector<StageId> secret_stages;
    for (Wired* stage : in_order()) {
      if (stage->spec->is_fallback && !has_rows_left(stage->spec->from.front().source)) continue;
      located(stage->spec->name.where, [&] { lower(*stage); });
      if (stage->spec->holds_secret) secret_stages.push_back(*stage->id);
    }
    for (const Wired& stage : stages_) report_unread_outputs(stage);
    return secret_stages;
  }

  // After optimising, which drops what reaches no output.
  void warn_of_idle_stages() const {
    for (const Wired& stage : stages_) {
      if (!stage.id || !plan_.stages[*stage.id].results.empty()) continue;
      const Text& name = stage.spec->name;
      plan_.warnings.push_back({fmt::format("No output depends on '{}', so it does not run", name.value), name.where});
    }
  }

 private:
  struct Port : sql::NamedRelation {
    bool is_read = false;
  };
  struct Wired {
    const StageSpec* spec = nullptr;
    enum class Visit : uint8_t { not_yet, under_way, done } visit = Visit::not_yet;
    std::optional<StageId> id;
    std::vector<Port> ports;
  };

  // The stage that `stage` or `stage.output` names, and the output, if any.
  std::pair<Wired*, std::string> find_stage(const Text& source) {
    const size_t dot = by_name_.contains(fold_name(source.value)) ? std::string::npos : source.value.find('.');
    const std::string name = source.value.substr(0, dot);
    const auto found = by_name_.find(fold_name(name));
    if (found != by_name_.end() && stages_[found->second].spec->type->role != Role::output) {
      return {&stages_[found->second], dot == std::string::npos ? "" : source.value.substr(dot + 1)};
    }
    std::vector<std::string> names;
    for (const StageSpec& spec : flow_.stages) {
      if (spec.type->role != Role::output) names.push_back(spec.name.value);
    }
    throw Error::authoring(fmt::format("There is no input or step called '{}'", name), source.where,
                           suggest(name, names));
  }

  // With no name: the only one, or the one called "output".
  static Port* find_port(Wired& stage, const std::string& name) {
    if (name.empty() && stage.ports.size() == 1) return &stage.ports.front();
    const std::string wanted = name.empty() ? "output" : name;
    const auto found =
        std::ranges::find_if(stage.ports, [&](const Port& port) { return same_name(port.name, wanted); });
    return found == stage.ports.end() ? nullptr : &*found;
  }

  bool has_rows_left(const Text& source) {
    const auto [stage, name] = find_stage(source);
    const Port* port = find_port(*stage, name);
    return port != nullptr && !port->is_read;
  }

  Relation connect(const Text& source) {
    const auto [stage, name] = find_stage(source);
    if (Port* port = find_port(*stage, name)) {
      port->is_read = true;
      return port->relation;
    }
    std::vector<std::string> names;
    for (const Port& port : stage->ports) names.push_back(port.name);
    if (flow_.is_query) {
      throw Error::authoring(
          fmt::format("No SELECT writes INTO '{}'", name.empty() ? "output" : name), source.where,
          name.empty() ? fmt::format("Name the output: -o {}=PATH.", names.front()) : suggest(name, names));
    }
    const std::string& owner = stage->spec->name.value;
    if (name.empty()) {
      throw Error::authoring(fmt::format("'{}' has several outputs", owner), source.where,
                             fmt::format("Write {}.NAME, with one of: {}.", owner, join(names, ", ")));
    }
    throw Error::authoring(fmt::format("'{}' has no output '{}'", owner, name), source.where, suggest(name, names));
  }

  // As written, except that each comes after those that it reads. A long chain must not overflow the stack.
  std::vector<Wired*> in_order() {
    std::vector<Wired*> order;
    std::vector<std::pair<Wired*, size_t>> path;
    const auto enter = [&](Wired& stage) {
      if (stage.visit != Wired::Visit::not_yet) return;
      stage.visit = Wired::Visit::under_way;
      path.emplace_back(&stage, 0);
    };
    for (Wired& start : stages_) {
      for (enter(start); !path.empty();) {
        auto& [stage, next] = path.back();
        if (next == stage->spec->from.size()) {
          stage->visit = Wired::Visit::done;
          order.push_back(stage);
          path.pop_back();
          continue;
        }
        const Text& source = stage->spec->from[next++].source;
        Wired& upstream = *find_stage(source).first;
        if (upstream.visit == Wired::Visit::under_way) refuse_cycle(path, upstream, source);
        enter(upstream);
      }
    }
    return order;
  }

  [[noreturn]] static void refuse_cycle(const std::vector<std::pair<Wired*, size_t>>& path, const Wired& again,
                                        const Text& source) {
    std::vector<std::string> names;
    for (const auto& [stage, next] : path) {
      if (stage == &again || !names.empty()) names.push_back(stage->spec->name.value);
    }
    names.push_back(again.spec->name.value);
    throw Error::authoring("The steps form a cycle: " + join(names, " reads "), source.where,
                           "Rows flow one way. Point one of these at an earlier stage.");
  }

  void lower(Wired& stage) {
    const StageSpec& spec = *stage.spec;
    std::vector<sql::NamedRelation> inputs;
    inputs.reserve(spec.from.size());
    for (const auto& [alias, source] : spec.from) inputs.push_back({alias.value, connect(source), source.where});
    stage.id = plan_.start_stage(spec.name.value);
    Lowering lowering(flow_, spec, std::move(inputs), assembly_);
    spec.lower(lowering);
    if (lowering.outputs.empty()) lowering.outputs.push_back({"output", lowering.rows, spec.name.where});
    for (sql::NamedRelation& output : lowering.outputs) {
      // Rows are counted at a stage's results, so each needs a node of its own.
      NodeId& node = output.relation.node;
      std::vector<NodeId>& results = plan_.stages[*stage.id].results;
      if (plan_.nodes[node].stage != *stage.id || std::ranges::contains(results, node))
        node = plan_.add(Project(), {node});
      results.push_back(node);
      stage.ports.push_back({std::move(output)});
    }
    if (spec.holds_secret) conceal_formula_texts(plan_, *stage.id);
  }

  void report_unread_outputs(const Wired& stage) const {
    if (stage.ports.size() < 2) return;
    for (const Port& port : stage.ports) {
      if (port.is_read || port.name == "unmatched") continue;
      const std::string message = fmt::format("The rows of '{}' have nowhere to go", port.name);
      if (flow_.is_query) throw Error::authoring(message, port.where, fmt::format("Add -o {}=PATH.", port.name));
      plan_.warnings.push_back(
          {message, port.where, fmt::format("Read them with 'from: {}.{}'.", stage.spec->name.value, port.name)});
    }
  }

  const Flow& flow_;
  Assembly& assembly_;
  Plan& plan_;
  std::vector<Wired> stages_;
  std::map<std::string, size_t> by_name_;
};

// The inputs that a node's rows depend on.
std::vector<size_t> inputs_behind(const Plan& plan, NodeId last) {
  std::vector<size_t> inputs;
  std::vector<bool> reached(last + 1);
  reached[last] = true;
  for (size_t id = reached.size(); id-- > 0;) {
    if (!reached[id]) continue;
    for (const NodeId input : plan.nodes[id].inputs) reached[input] = true;
    if (const auto* scan = plan.nodes[id].as<Scan>()) inputs.push_back(scan->input);
  }
  std::ranges::sort(inputs);
  return inputs;
}

}  // namespace

CompiledFlow::CompiledFlow(Flow flow, std::function<std::unique_ptr<Sink>()> make_display)
    : flow_(std::move(flow)), assembly_{.job = {.name = flow_.name}, .make_display = std::move(make_display)} {
  Plan& plan = assembly_.job.plan;
  plan.limits = flow_.settings.limits();
  flow_.secrets.guard([&] {
    Wiring wiring(flow_, assembly_);
    secret_stages_ = wiring.lower_all();
    optimise(plan);
    wiring.warn_of_idle_stages();
  });
  flow_.secrets.conceal_field_names(plan);
  for (Diagnostic& warning : plan.warnings) warning = flow_.secrets.conceal(warning);
}

std::string CompiledFlow::explain() const {
  Plan plan = assembly_.job.plan;
  for (const StageId stage : secret_stages_) conceal_constants(plan, stage);
  std::string text = penstock::explain(plan) + "\nDelivery\n";
  for (NodeId id = 0; id < plan.nodes.size(); ++id) {
    const auto* write = plan.nodes[id].as<Write>();
    if (write == nullptr) continue;
    const Endpoint& to = assembly_.outputs[write->output];
    for (const size_t input : inputs_behind(plan, id)) {
      const Endpoint& from = assembly_.inputs[input];
      text += fmt::format("  {} ({}) -> {} ({})\n    {}\n", from.stage, from.place, to.stage, to.place, to.guarantee);
    }
  }
  return flow_.secrets.conceal(std::move(text));
}

RunReport CompiledFlow::run(RunOptions options) && {
  options.batch_size = static_cast<Row>(flow_.settings.batch_size);
  options.max_rejects = flow_.settings.max_rejects;
  RunReport report = run_job(std::move(assembly_.job), options);
  flow_.secrets.conceal(report);
  return report;
}

}  // namespace penstock::flow
