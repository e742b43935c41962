#include "runtime/replay_note.h"

#include <fmt/format.h>
#include <xxhash.h>

#include <algorithm>
#include <array>
#include <utility>

#include "data/convert.h"
#include "data/json_text.h"
#include "data/json_types.h"
#include "operators/expander.h"
#include "runtime/rejects.h"

namespace penstock {
namespace {

std::string text_of(Value value) { return value.is_textual() ? std::string(value.bytes()) : std::string(); }

std::vector<std::string> texts_of(Value array) {
  std::vector<std::string> texts;
  if (array.type() != Type::array) return texts;
  for (const Value element : elements_of(array)) texts.push_back(text_of(element));
  return texts;
}

Value types_of_row(Value raw, Arena& arena) {
  const RowLayout& layout = layout_by_id(raw.layout());
  std::vector<Value> values;
  std::vector<std::string_view> names;
  layout.expand(raw.bytes(), arena, values, names);
  if (layout.fixed_names() != nullptr) names.assign(layout.fixed_names()->begin(), layout.fixed_names()->end());
  NestedBuilder record;
  for (size_t i = 0; i < values.size(); ++i) record.add(names[i], values[i]);
  return types_lost_in_json(record.finish_record(arena), arena);
}

std::string record_id(const Job& job, const Reject& reject, const Origin& origin) {
  Buffer identity;
  for (const std::string& text : {job.name, origin.source, *reject.raw}) pack_bytes(identity, text);
  identity.put(reject.position);
  identity.put(origin.offset);
  identity.put(reject.note->time);
  const XXH128_hash_t hash = XXH3_128bits(identity.data(), identity.size());
  return fmt::format("{:016x}{:08x}", hash.high64, static_cast<uint32_t>(hash.low64));
}

// Of the attributes, it keeps only those that the scan reads.
Value as_record(const ReplayNote& note, const Scan& scan, const RunOptions& options, Arena& arena) {
  NestedBuilder record;
  const auto text = [&](std::string_view bytes) { return Value::text(arena.copy(bytes)); };
  const auto add = [&](std::string_view name, Value value) {
    if (!value.is_null() && !(value.has_bytes() && value.bytes().empty())) record.add(name, value);
  };
  const auto array_of = [&](const std::vector<std::string>& texts) {
    NestedBuilder array;
    for (const std::string& each : texts) array.add(text(each));
    return array.finish_array(arena);
  };
  NestedBuilder kept;
  for (const auto& [key, value] : fields_of(note.attributes.get())) {
    const bool is_read = std::ranges::any_of(scan.fields, [&](const Scan::Field& field) {
      return field.request.attribute && attribute_key(*field.request.attribute) == key;
    });
    const bool is_path = key == attribute_key(Attribute::source_name) && value.is_textual();
    if (is_read || note.format.name == "message")
      kept.add(key, is_path ? text(options.conceal(text_of(value))) : value);
  }
  const Value attributes = kept.finish_record(arena);

  add("id", text(note.id));
  add("input", text(note.input));
  add("time", Value::time(note.time));
  add("format", text(note.format.name));
  add("header", array_of(note.format.header));
  add("delimiter", text(note.format.delimiter));
  add("schema", text(note.format.schema));
  add("types", note.types.get());
  add("attributes", attributes);
  add("attribute_types", types_lost_in_json(attributes, arena));
  add("branches", array_of(note.branches));
  add("shared", note.shared ? Value::boolean(true) : Value());
  return record.finish_record(arena);
}

}  // namespace

std::string_view attribute_key(Attribute attribute) {
  constexpr auto keys = std::to_array<std::string_view>(
      {"source", "source_time", "offset", "partition", "key", "headers", "arrival", "place"});
  return keys.at(std::to_underlying(attribute));
}

std::optional<ReplayNote> ReplayNote::read(Value json) {
  const auto member = [&](std::string_view name) { return field_of(json, name); };
  const Value time = to_time(member("time"));
  ReplayNote note{.id = text_of(member("id")),
                  .input = text_of(member("input")),
                  .format = {text_of(member("format")), texts_of(member("header")), text_of(member("delimiter")),
                             text_of(member("schema"))},
                  .types = OwnedValue(member("types")),
                  .time = time.as_time(),
                  .branches = texts_of(member("branches")),
                  .shared = member("shared").is_true()};
  if (note.id.empty() || note.input.empty() || note.format.name.empty() || time.type() != Type::time) {
    return std::nullopt;
  }
  Arena arena;
  const Value attributes = with_types(member("attributes"), member("attribute_types"), arena);
  note.attributes.assign(attributes.type() == Type::record ? attributes : NestedBuilder().finish_record(arena));
  std::ranges::sort(note.branches);
  return note;
}

std::optional<ReplayNote> note_of_record(const RecordFacts& facts) {
  if (facts.format.name.empty()) return std::nullopt;
  Arena arena;
  NestedBuilder attributes;
  for (const auto& [key, value] : facts.attributes) attributes.add(key, value);
  return ReplayNote{
      .format = facts.format, .time = facts.time, .attributes = OwnedValue(attributes.finish_record(arena))};
}

std::optional<ReplayNote> note_of_row(const Node& scan, const Batch& scanned, Position position, Value original) {
  const auto row =
      std::ranges::lower_bound(scanned.rows, position, {}, [&](Row each) { return scanned.positions[each]; });
  if (row == scanned.rows.end() || scanned.positions[*row] != position) return std::nullopt;
  std::vector<Field> attributes;
  for (const auto& [column, request] : scan.as<Scan>()->fields) {
    if (!request.attribute || *request.attribute == Attribute::arrival) continue;
    attributes.push_back({attribute_key(*request.attribute), scanned.columns[column][*row]});
  }
  const RowLayout& layout = layout_by_id(original.layout());
  RecordFacts facts{layout.format(), scanned.times[*row], attributes};
  if (!layout.is_text()) {
    const bool is_whole = facts.format.name != "parquet" || std::ranges::contains(scan.live, scan.as<Scan>()->row);
    facts.format = {std::string(is_whole ? typed_json : partial_json)};
  }
  std::optional<ReplayNote> note = note_of_record(facts);
  if (!note) return note;
  Arena arena;
  if (!layout.is_text()) note->types.assign(types_of_row(original, arena));
  note->shared = is_shared(original);
  return note;
}

void NoteWriter::append(Buffer& line, const Reject& reject, const Origin& origin) {
  const Plan& plan = job_.plan;
  const auto node = std::ranges::find_if(plan.nodes, [&](const Node& each) {
    return each.as<Scan>() != nullptr && each.as<Scan>()->input == reject.position >> position_offset_bits;
  });
  if (node == plan.nodes.end()) return;  // Another job read it, as in a test session.
  ReplayNote note = *reject.note;
  note.id = record_id(job_, reject, origin);
  note.input = plan.stages[node->stage].name;
  if (reject.edge) {
    const auto scan = static_cast<NodeId>(node - plan.nodes.begin());
    const Branches& branches = branches_.try_emplace(scan, plan, scan).first->second;
    const auto missed = branches.by_edge().find(*reject.edge);
    if (missed == branches.by_edge().end() || missed->second.empty()) return;
    if (missed->second != branches.all()) note.branches = missed->second;
  }
  if (options_.amend_note) options_.amend_note(reject.position, note);
  Arena arena;
  line.append(",\"replay\":");
  append_json(line, as_record(note, *node->as<Scan>(), options_, arena));
}

}  // namespace penstock
