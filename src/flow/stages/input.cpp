#include "flow/stages/input.h"

#include <utility>

#include "flow/attributes.h"

namespace penstock::flow {

void InputOptions::add_source(Lowering& stage, std::unique_ptr<Source> source, SourceTraits traits) const {
  const bool is_live = traits.liveness != Liveness::bounded;
  if (reference && is_live) {
    throw Error::authoring("A live input cannot be reference data", stage.spec.name.where,
                           "Remove 'reference', and join within a time. Reference files reload when they change.");
  }
  if (stage.flow.replays_rejects) traits.liveness = Liveness::bounded;
  const std::string& name = stage.spec.name.value;
  stage.rows = add_scan(stage.plan, stage.assembly.inputs.size(), name, reference);
  std::get<Scan>(stage.plan.nodes[stage.rows.node].operation).liveness = traits.liveness;
  stage.assembly.inputs.push_back({name, std::move(traits.place), std::move(traits.risk), reference});
  stage.assembly.job.sources.push_back(std::move(source));
  stage.new_attributes = source_attributes(stage.plan, stage.rows, traits.has_messages);
  if (traits.parse) traits.parse();
  apply_fields(stage, &Declaration::read);
  if (!timestamp_by) return;
  if (reference) {
    throw Error::authoring("The rows of a reference input have no time", timestamp_by->where, "Remove 'timestamp_by'.");
  }
  stage.add(Stamp{stage.bind(*timestamp_by)});

  const Settings& settings = stage.flow.settings;
  if (!settings.replay || is_live) return;
  TimePolicy policy{.tolerances = stage.sql_options.tolerances, .row = stage.rows.shape};
  if (const Text& field = settings.arrival_time; !field.value.empty()) {
    policy.arrival = {resolve_field_or_warn(stage.plan, policy.row, {.name = field.value, .where = field.where}),
                      field.value};
  }
  stage.add(std::move(policy));
}

}  // namespace penstock::flow
