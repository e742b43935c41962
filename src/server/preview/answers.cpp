#include "server/preview/answers.h"

#include <algorithm>
#include <ranges>
#include <set>

#include "base/text.h"
#include "base/units.h"
#include "flow/inference.h"

namespace penstock::server::preview {
namespace {

void set_if_given(Json& object, const char* key, const std::string& text) {
  if (!text.empty()) object[key] = text;
}

Json range_json(const TextRange& range) {
  return {{"from", range.from}, {"to", range.to}, {"line", range.line}, {"column", range.column}};
}

Json problem_json(const Problem& problem) {
  Json json = {{"level", problem.level == Level::error ? "error" : "warning"},
               {"message", problem.message},
               {"hint", problem.hint},
               {"needs_setup", problem.needs_setup}};
  set_if_given(json, "stage", problem.stage);
  for (const auto& step : problem.option) std::visit([&](const auto& key) { json["option"].push_back(key); }, step);
  if (problem.range) json["range"] = range_json(*problem.range);
  if (problem.value_range) json["value_range"] = range_json(*problem.value_range);
  return json;
}

template <class Items, class Describe>
Json each(const Items& items, const Describe& describe) {
  Json all = Json::array();
  for (const auto& item : items) all.push_back(describe(item));
  return all;
}

Json known_field_json(const KnownField& field) {
  Json json = {{"name", field.name}};
  if (field.type) json["type"] = flow::spelling(*field.type);
  return json;
}

Json output_json(const KnownOutput& output) {
  return {{"name", output.name},
          {"optional", output.is_optional},
          {"fields", each(output.fields, known_field_json)},
          {"open", output.is_open}};
}

Json stage_json(const StageCheck& stage) {
  return {{"name", stage.name},
          {"role", flow::role_name(stage.role)},
          {"status", stage.status},
          {"live", stage.is_live},
          {"outputs", each(stage.outputs, output_json)}};
}

// Those among `all` that lie directly in the record at `outer`, of which there were `records`.
Json observed_fields(const std::vector<flow::InferredField>& all, const std::string& outer, uint64_t records) {
  Json fields = Json::array();
  for (const flow::InferredField& field : all) {
    if (field.path.size() <= outer.size() || !same_name(std::string_view(field.path).substr(0, outer.size()), outer))
      continue;
    std::string name = field.path.substr(outer.size());
    const bool is_bracketed = name.starts_with('[');
    if (is_bracketed ? name.contains("].") : name.contains('.')) continue;
    if (is_bracketed) name = name.substr(1, name.size() - 2);
    Json json = {{"name", name}, {"path", field.path}, {"nullable", field.values < records}};
    if (field.type) json["type"] = flow::spelling(*field.type);
    set_if_given(json, "format", field.format);
    set_if_given(json, "locale", field.locale);
    set_if_given(json, "note", field.type || field.doubt.empty() ? field.doubt : "It " + field.doubt);
    if (field.type == flow::FieldType::record) json["fields"] = observed_fields(all, field.path + ".", field.values);
    fields.push_back(std::move(json));
  }
  return fields;
}

Json reject_json(const RejectedRow& row) {
  Json json = {{"stage", row.stage}, {"reason", row.reason}, {"withheld", !row.record}};
  if (row.record) json["record"] = *row.record;
  return json;
}

}  // namespace

Json problems_json(const Problems& problems) { return each(problems.sorted(), problem_json); }

Json check_json(const std::vector<StageCheck>& stages, const Problems& problems, const flow::Flow& flow) {
  Json unset = Json::array();
  for (const flow::Parameter& parameter : flow.parameters) {
    if (!parameter.value) unset.push_back(parameter.name.value);
  }
  return {{"problems", problems_json(problems)},
          {"stages", each(stages, stage_json)},
          {"live", std::ranges::any_of(stages, &StageCheck::is_live)},
          {"unset_parameters", unset},
          {"can_start", unset.empty() && !std::ranges::contains(problems.sorted(), Level::error, &Problem::level)}};
}

Json plan_json(const std::vector<PlanNode>& nodes, const Problems& problems) {
  Json graph = {{"nodes", Json::array()}, {"edges", Json::array()}, {"problems", problems_json(problems)}};
  for (size_t id = 0; id < nodes.size(); ++id) {
    const auto& [kind, stage, detail, inputs] = nodes[id];
    graph["nodes"].push_back({{"id", id}, {"kind", kind}, {"stage", stage}, {"detail", detail}});
    for (const NodeId input : std::set(inputs.begin(), inputs.end()))
      graph["edges"].push_back({{"from", input}, {"to", id}});
  }
  return graph;
}

Json preview_json(const Preview& preview, size_t limit, const Problems& problems) {
  bool is_any_withheld = std::ranges::any_of(preview.rejects, [](const RejectedRow& row) { return !row.record; });
  const auto set_json = [&](const RowSet& set) {
    is_any_withheld |= set.is_withheld;
    Json json = {{"name", set.name}, {"count", set.capture.count}, {"withheld", set.is_withheld}};
    json["fields"] = fields_json(set.capture);
    json["rows"] = rows_json(set.capture, set.is_withheld ? 0 : limit);
    return json;
  };
  Json json = {{"status", preview.status},
               {"problems", problems_json(problems)},
               {"pairs_rows", preview.pairs_rows},
               {"rejects", each(preview.rejects, reject_json)},
               {"rejected", preview.rejected},
               {"late", preview.late},
               {"samples", each(preview.samples, sample_info_json)},
               {"withheld", false},
               {"before", nullptr},
               {"after", nullptr}};
  json["before"] = each(preview.before, set_json);
  json["after"] = each(preview.after, set_json);
  json["withheld"] = is_any_withheld;
  return json;
}

Json sample_info_json(const UsedSample& sample) {
  const SampleInfo& info = sample.info;
  const bool is_upload = !info.file_name.empty();
  Json json = {{"input", sample.input},
               {"origin", sample.is_reference ? "reference"
                          : is_upload         ? "upload"
                                              : "input"},
               {"rows", info.rows},
               {"complete", info.is_complete},
               {"taken_at", time_text(info.taken_at)}};
  set_if_given(json, "file_name", info.file_name);
  set_if_given(json, "note", info.note);
  if (sample.is_reference || is_upload) return json;
  Json& range = json["range"] = {{"rows", info.range.rows}};
  if (!info.range.start) range["from"] = info.range.is_newest == true ? "newest" : "first";
  if (info.range.start) range["start"] = time_text(*info.range.start);
  if (info.range.duration) range["duration"] = format_duration(*info.range.duration);
  return json;
}

Json rows_json(const Capture& capture, size_t limit) {
  return each(capture.rows | std::views::take(limit), [&](const flow::RecordedRow& row) {
    Json json = Json::object();
    json.get_ref<Json::object_t&>().reserve(4);
    json["json"] = flow::json_of(row.fields.get());
    json["position"] = std::to_string(row.position);
    if (capture.has_times) json["time"] = time_text(row.time);
    const Value attributes = row.attributes.get();
    if (!attributes.bytes().empty()) json["attributes"] = flow::json_of(attributes);
    return json;
  });
}

Json fields_json(const Capture& capture) {
  std::vector<Value> records;
  records.reserve(capture.rows.size());
  for (const flow::RecordedRow& row : capture.rows) records.push_back(row.fields.get());
  return observed_fields(flow::infer_fields(records), "", records.size());
}

std::string rows_as_file(const Capture& capture) {
  std::string text = "[";
  for (const flow::RecordedRow& row : capture.rows) {
    text += text.size() == 1 ? "\n" : ",\n";
    text += flow::json_of(row.fields.get());
  }
  return text + "\n]\n";
}

}  // namespace penstock::server::preview
