#include "operators/harness.h"

#include <fmt/format.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <map>
#include <numeric>
#include <tuple>

#include "data/compare.h"
#include "data/json_text.h"
#include "operators/emitter.h"
#include "operators/formulas.h"

namespace penstock::harness {
namespace {

constexpr ColumnId input_width = 4;
constexpr uint64_t key_group_count = 3;

Arena& lasting() {
  static Arena arena;
  return arena;
}

std::vector<ColumnId> first_columns(size_t count) {
  std::vector<ColumnId> columns(count);
  std::iota(columns.begin(), columns.end(), 0);
  return columns;
}

class Collector final : public Output {
 public:
  Collector(Events& rows, std::vector<std::string>& rejections, std::vector<ColumnId> columns, Row batch_size)
      : rows_(rows), rejections_(rejections), columns_(std::move(columns)), batch_size_(batch_size) {}

  void emit(const Batch& batch) override {
    EXPECT_LE(batch.rows.size(), batch_size_);
    for (const Row row : batch.rows) {
      Event& event = rows_.emplace_back(batch.times[row], batch.positions[row]);
      for (const ColumnId column_id : columns_) {
        event.values.push_back(copied_to(lasting(), batch.columns[column_id][row]));
        EXPECT_FALSE(event.values.back().is_error());
      }
    }
  }
  void reject(const Batch& /*batch*/, Row /*row*/, std::string_view reason) override {
    rejections_.emplace_back(reason);
  }
  void reject(Position /*position*/, std::span<const Field> /*fields*/, std::string_view reason) override {
    rejections_.emplace_back(reason);
  }

 private:
  Events& rows_;
  std::vector<std::string>& rejections_;
  std::vector<ColumnId> columns_;
  Row batch_size_;
};

// Batches of random sizes, with unselected rows among the events. Their bytes last only for the call.
void in_batches(const Events& events, size_t plan_width, Row batch_size, Random& random,
                const std::function<void(const Batch&)>& use) {
  if (events.empty()) return;
  const size_t width = events.front().values.size();
  BatchBuilder builder(std::max(plan_width, width), first_columns(width), 2 * batch_size);
  for (size_t next = 0; next < events.size();) {
    std::vector<Row> selected;
    for (int64_t count = random.between(1, batch_size); count > 0 && next < events.size(); --count) {
      if (random.one_in(4)) {
        for (size_t i = 0; i < width; ++i) builder.cell(i) = Value::error("the row is not selected");
        builder.end_row(0, 0);
      }
      const Event& event = events[next++];
      for (size_t i = 0; i < width; ++i) builder.cell(i) = copied_to(builder.arena(), event.values[i]);
      selected.push_back(builder.size());
      builder.end_row(event.time, event.position);
    }
    Batch batch = builder.batch();
    batch.rows = selected;
    use(batch);
    builder.clear();
  }
}

// The rows that cross the exchange, by key group.
std::map<uint64_t, Events> gather(const Exchange& exchange, const Plan& plan, const std::vector<Events>& inputs,
                                  Row batch_size, Random& random, std::vector<std::string>& rejections) {
  Events crossed;
  Collector crossing(crossed, rejections, first_columns(exchange.width), batch_size);
  for (const Exchange::Intake& intake : exchange.intakes) {
    IntakeReader reader(intake, plan.limits);
    const bool is_long = inputs[intake.from].size() > 10'000;  // Then one combiner is left to fill up.
    std::vector<std::unique_ptr<Combiner>> combiners(exchange.make_combiner ? (is_long ? 1 : random.between(1, 3)) : 0);
    for (auto& combiner : combiners) combiner = exchange.make_combiner();
    in_batches(inputs[intake.from], plan.column_names.size(), batch_size, random, [&](const Batch& batch) {
      const Batch taken = reader.read(batch, crossing);
      if (combiners.empty()) return crossing.emit(taken);
      Combiner& combiner = *combiners[random.between(1, std::ssize(combiners)) - 1];
      combiner.push(taken, crossing);
      if (!is_long && random.one_in(20)) combiner.flush(crossing);
    });
    for (const auto& combiner : combiners) combiner->flush(crossing);
  }
  if (exchange.order == Exchange::Order::time) crossed = in_time_order(std::move(crossed));

  std::map<uint64_t, Events> key_groups;
  if (exchange.partition_by.empty()) key_groups[0];
  for (Event& event : crossed) {
    Buffer bytes;
    for (const size_t index : exchange.partition_by) append_group_key(bytes, event.values[index]);
    key_groups[bytes.empty() ? 0 : hash_bytes(bytes.view()) % key_group_count].push_back(std::move(event));
  }
  return key_groups;
}

Buffer saved(const Operator& instance) {
  Buffer state;
  instance.save(state);
  return state;
}

void restart(std::unique_ptr<Operator>& instance, const Exchange& exchange) {
  const Buffer state = saved(*instance);
  instance = exchange.make_operator();
  Unpacker unpacker(state.view());
  instance->restore(unpacker);
  EXPECT_EQ(unpacker.position(), state.data() + state.size());
}

// Whether the node has nothing to remember once its rows are long past.
bool forgets(const Node& node) {
  if (const auto* aggregate = node.as<Aggregate>()) return aggregate->window.kind != Window::Kind::whole_input;
  if (const auto* join = node.as<StreamJoin>()) return join->range.has_value();
  return node.as<TimePolicy>() == nullptr && node.as<Over>() == nullptr;
}

std::string shown(Value value) {
  // The factor moves round numbers off the boundaries of rounding.
  if (value.type() == Type::real) return fmt::format("real {:.8g}", value.as_real() * (1 + 3e-11) + 0.0);
  if (value.is_null()) return "NULL";
  if (value.is_nested()) {
    std::string items;
    for (const Value item : elements_of(value)) items += shown(item) + ",";
    return fmt::format("[{}]", items);
  }
  return fmt::format("{}:{}", static_cast<int>(value.type()), display_text(value, lasting()));
}

std::vector<std::string> shown(const Events& events) {
  std::vector<std::string> lines;
  for (const Event& event : events) {
    std::string& line = lines.emplace_back(
        fmt::format("{}s #{}", static_cast<double>(event.time - origin) / one_second, event.position));
    for (const Value value : event.values) line += " | " + shown(value);
  }
  return lines;
}

void expect_same(const std::vector<std::string>& actual, const std::vector<std::string>& expected, const char* what) {
  const auto [got, wanted] = std::ranges::mismatch(actual, expected);
  EXPECT_EQ(got == actual.end() ? "no row" : *got, wanted == expected.end() ? "no row" : *wanted) << what;
}

}  // namespace

Value text(std::string_view bytes, Type type) { return Value::of_bytes(type, lasting().copy(bytes)); }

Value array_of(const std::vector<Value>& elements) {
  NestedBuilder builder;
  for (const Value element : elements) builder.add(element);
  return builder.finish_array(lasting());
}

Value record_of(const std::vector<Field>& fields) {
  NestedBuilder builder;
  for (const Field& field : fields) builder.add(field.name, field.value);
  return builder.finish_record(lasting());
}

Events random_events(Random& random, size_t count, Position first_position) {
  static const std::vector<Value> keys = {Value(),
                                          text("a"),
                                          text("a", Type::cell),
                                          Value::integer(1),
                                          Value::real(1),
                                          text("1.00", Type::numeral),
                                          text("b"),
                                          text(std::string(300, 'c'))};
  const int64_t span = random.between(1, 80);
  Events events;
  for (size_t i = 0; i < count; ++i) {
    const int64_t second = random.between(0, span);
    const int64_t amount = random.between(-9, 9);
    const std::array numbers = {Value(), Value::integer(amount), Value::integer(amount),
                                Value::real(static_cast<double>(amount) / 2), text(std::to_string(amount), Type::cell)};
    events.push_back({origin + (second + (second > span / 2 ? span % 2 * 1000 : 0)) * one_second,
                      first_position + i,
                      {keys[random.between(1, std::ssize(keys)) - 1],
                       random.one_in(8) ? Value() : Value::integer(random.between(0, 2)),
                       numbers[random.between(1, std::ssize(numbers)) - 1],
                       Value::integer(static_cast<int64_t>(first_position + i))}});
  }
  return events;
}

Events in_time_order(Events events) {
  std::ranges::stable_sort(events, {}, [](const Event& event) { return std::tuple(event.time, event.position); });
  return events;
}

bool same_group(Value a, Value b) {
  Buffer left;
  Buffer right;
  append_group_key(left, a);
  append_group_key(right, b);
  return left.view() == right.view();
}

Rig::Rig() {
  plan_.start_stage("test");
  plan_.column_names.resize(input_width, "input");
  plan_.add(Scan{}, {});
  plan_.add(Scan{}, {});
}

void Rig::set_node(Operation operation, std::vector<ColumnId> live, std::vector<NodeId> inputs) {
  shown_ = live;
  std::ranges::sort(live);
  plan_.nodes[plan_.add(std::move(operation), std::move(inputs))].live = std::move(live);
}

Outcome Rig::run(const std::vector<Events>& inputs, uint64_t seed) const {
  Random random(seed);
  const Row batch_size = std::array<Row, 3>{1, 7, 400}[seed % 3];
  const OperatorContext place = context(batch_size);
  return std::visit(
      [&](const auto& node) -> Outcome {
        if constexpr (requires { make_exchange(node, place); }) {
          return run_exchange(make_exchange(node, place), inputs, batch_size, random);
        } else if constexpr (requires { make_transform(node, place); }) {
          return run_transform(*make_transform(node, place), inputs[0], batch_size, random);
        } else if constexpr (requires { make_reference_table(node, place); }) {
          const std::unique_ptr<ReferenceTable> table = make_reference_table(node, place);
          const std::unique_ptr<Transform> transform = table->make_transform();
          std::vector<std::string> rejections;
          in_batches(gather(table->exchange(), plan_, inputs, batch_size, random, rejections)[0], 0, batch_size, random,
                     [&](const Batch& batch) { table->load(batch); });
          return run_transform(*transform, inputs[0], batch_size, random);
        } else {
          throw std::logic_error("the node is the runtime's own");
        }
      },
      place.node.operation);
}

Outcome Rig::run_exchange(const Exchange& exchange, const std::vector<Events>& inputs, Row batch_size,
                          Random& random) const {
  Outcome outcome;
  std::vector<ColumnId> indexes;
  indexes.reserve(shown_.size());
  for (const ColumnId column_id : shown_) {
    indexes.push_back(std::ranges::find(exchange.results, column_id) - exchange.results.begin());
  }
  Collector output(outcome.rows, outcome.rejections, indexes, batch_size);
  for (const auto& [group, events] : gather(exchange, plan_, inputs, batch_size, random, outcome.rejections)) {
    std::unique_ptr<Operator> instance = exchange.make_operator();
    const size_t empty_size = saved(*instance).size();
    int restarts = 4;
    in_batches(events, 0, batch_size, random, [&](const Batch& batch) {
      instance->push(batch, output);
      if (exchange.order == Exchange::Order::time && !random.one_in(5)) {
        instance->advance(batch.times[batch.rows.back()], output);
      }
      if (random.one_in(batch_size == 1 ? 12 : 3) && restarts-- > 0) restart(instance, exchange);
    });
    if (forgets(plan_.nodes.back()) && !events.empty() && random.one_in(2)) {
      instance->advance(events.back().time + 30 * one_day, output);
      EXPECT_EQ(saved(*instance).size(), empty_size) << "state outlived its use";
    }
    instance->advance(end_of_time, output);
  }
  outcome.rows = in_time_order(std::move(outcome.rows));
  return outcome;
}

Outcome Rig::run_transform(Transform& transform, const Events& input, Row batch_size, Random& random) const {
  Outcome outcome;
  Collector output(outcome.rows, outcome.rejections, shown_, batch_size);
  in_batches(input, plan_.column_names.size(), batch_size, random,
             [&](const Batch& batch) { transform.push(batch, output); });
  return outcome;
}

void Rig::expect(const std::vector<Events>& inputs, const Events& expected, size_t rejections) const {
  const Node& node = plan_.nodes.back();
  const bool keeps_order = node.as<Unnest>() != nullptr || node.as<ReferenceJoin>() != nullptr;
  std::vector<std::string> wanted = shown(expected);
  if (!keeps_order) std::ranges::sort(wanted);
  std::vector<std::string> first_run;
  for (uint64_t way = 0; way < 3; ++way) {
    const Outcome outcome = run(inputs, way + 3 * expected.size());
    EXPECT_EQ(outcome.rejections.size(), rejections);
    std::vector<std::string> lines = shown(outcome.rows);
    if (way == 0) first_run = lines;
    expect_same(lines, first_run, "the rows or their order depend on how the node was run");
    if (!keeps_order) std::ranges::sort(lines);
    expect_same(lines, wanted, "the rows differ from the model's");
  }
}

void for_seeds(uint64_t count, const std::function<void(Random&)>& check) {
  for (uint64_t seed = 0; seed < count && !testing::Test::HasFailure(); ++seed) {
    SCOPED_TRACE(fmt::format("seed {}", seed));
    Random random(seed);
    check(random);
  }
}

}  // namespace penstock::harness
