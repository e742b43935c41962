#include <fmt/format.h>

#include <algorithm>

#include "data/compare.h"
#include "data/nested.h"
#include "expr/define.h"
#include "expr/paths.h"
#include "lang/dataflow/grouping.h"
#include "lang/dataflow/lineage.h"

namespace penstock::dataflow {
namespace {

using Fact = Partitioning::Fact;

// Takes a partition as collect_top gives it, each value an array of the row, its sort keys, and a value for each of
// the offsets. Gives an array of each row's facts.
class Survey {
 public:
  Value operator()(Value partition, Rest offsets, Arena& arena) {
    rows_.clear();
    for (const Value ranked : elements_of(partition)) rows_.push_back(field_of(ranked, "value"));
    const int64_t count = std::ssize(rows_);
    for (int64_t first = 0, dense_rank = 1, end = 0; first < count; first = end, ++dense_rank) {
      while (end < count && are_peers(first, end)) ++end;
      for (int64_t index = first; index < end; ++index) {
        facts_.add(part(index, 0));
        for (const int64_t number : {first + 1, dense_rank, end}) facts_.add(Value::integer(number));
        for (int64_t i = 0; i < std::ssize(offsets); ++i) {
          const int64_t other = index + offsets[static_cast<size_t>(i)].as_integer();
          facts_.add(other >= 0 && other < count ? part(other, 2 + i) : Value());
        }
        surveyed_.add(facts_.finish_array(arena));
      }
    }
    return surveyed_.finish_array(arena);
  }

 private:
  Value part(int64_t row, int64_t index) const { return element_at(rows_[static_cast<size_t>(row)], index); }

  bool are_peers(int64_t a, int64_t b) const {
    NestedItems<Value> other = elements_of(part(b, 1));
    for (const Value key : elements_of(part(a, 1))) {
      if (sort_order(key, *other) != 0) return false;
      ++other;
    }
    return true;
  }

  std::vector<Value> rows_;
  NestedBuilder facts_;
  NestedBuilder surveyed_;
};

// The first buckets take one more row each, until none is left over.
constexpr auto bucket_of = [](int64_t index, int64_t count, std::optional<int64_t> wanted) {
  const int64_t buckets = wanted.value_or(1);
  if (buckets < 1) return Value::error("the number of buckets is below 1");
  const int64_t size = count / buckets;
  const int64_t in_larger = count % buckets * (size + 1);
  return Value::integer(1 + (index < in_larger ? index / (size + 1) : count % buckets + (index - in_larger) / size));
};

using WindowForm = std::function<ExprPtr(Partitioning&, Binder&, const Syntax&)>;

void add_window(Library& library, FunctionInfo info, Arity arity, WindowForm form) {
  library.add(std::move(info), arity, [form = std::move(form)](Binder& binder, const Syntax& call) {
    if (binder.partitioning != nullptr) return form(*binder.partitioning, binder, call);
    throw Error::authoring(fmt::format("{} is a window function, which cannot be called here", call.name), {},
                           "Call it in an analyze step, outside any aggregate function.");
  });
}

WindowForm known(Fact fact) {
  return [fact](Partitioning& partition, Binder&, const Syntax&) { return partition.fact(fact); };
}

WindowForm neighbour(int64_t direction) {
  return [direction](Partitioning& partition, Binder& binder, const Syntax& call) {
    const Value distance = call.parts.size() > 1 ? binder.bind(call.parts[1])->constant.get() : Value::integer(1);
    if (distance.type() != Type::integer || !std::in_range<int32_t>(distance.as_integer())) {
      throw Error::authoring("The number of rows must be a constant integer", call.parts[1].where);
    }
    const ExprPtr found =
        partition.neighbour(binder.grouping->input().bind(call.parts[0]), direction * distance.as_integer());
    const ExprPtr fallback = call.parts.size() > 2 ? binder.bind(call.parts[2]) : constant(Value());
    return choice(
        {binder.apply("$is_null", {found}), fallback, binder.apply("at", {found, constant(Value::integer(1))})});
  };
}

ExprPtr row_count(Binder& binder) { return binder.grouping->add({.argument = {.text = "count()"}}); }

}  // namespace

ExprPtr Partitioning::fact(Fact wanted, size_t further) const {
  const auto index = static_cast<int64_t>(static_cast<size_t>(wanted) + further);
  return call("GetArrayElement", {column(facts_), constant(Value::integer(index))});
}

ExprPtr Partitioning::neighbour(ExprPtr value, int64_t offset) {
  neighbours_.emplace_back(grouping_.input().apply("array", {std::move(value)}), offset);
  return fact(Fact::first_neighbour, neighbours_.size() - 1);
}

void Partitioning::finish(std::vector<SortKey> order, ColumnId row) {
  static const FunctionPtr survey = internal_function("$survey", define({}, Survey()));
  Binder& binder = grouping_.input();
  std::vector<ExprPtr> keys;
  keys.reserve(order.size());
  for (const SortKey& key : order) keys.push_back(key.formula.expr);
  if (follows_sort(binder.plan(), binder.rows().node)) order.push_back({{binder.row_number(), "row number"}});

  std::vector<ExprPtr> parts = {whole_row(binder.rows().shape), binder.apply("array", std::move(keys))};
  std::vector<ExprPtr> arguments = {nullptr};
  for (const auto& [value, offset] : neighbours_) {
    parts.push_back(value);
    arguments.push_back(constant(Value::integer(offset)));
  }
  arguments.front() = grouping_.add({.kind = AggregateCall::Kind::collect_top,
                                     .argument = {binder.apply("array", std::move(parts)), "the row"},
                                     .order = std::move(order),
                                     .top_count = UINT64_MAX});
  grouping_.finish();
  binder.add_node(
      Unnest{.nested = {call(survey, std::move(arguments)), "the partition"}, .key = index_, .value = facts_});
  binder.add_node(Project{{{row, {fact(Fact::row), "the row"}}}});
}

RowShape bind_partitions(const std::vector<Location>& keys, const std::vector<Location>& order,
                         const std::vector<NamedExpression>& columns, Relation& rows, const Options& options,
                         Plan& plan) {
  Binder input(rows, options, plan);
  Grouping grouping(input);
  Partitioning partitioning(grouping, plan);
  for (const Location& key : keys) grouping.add_key(std::string(key.text()), input.bind_formula(key));
  std::vector<SortKey> sort_keys;
  sort_keys.reserve(order.size());
  for (const Location& key : order) sort_keys.push_back(input.bind_sort_key(key));

  Relation surveyed{rows.node, {{.column = plan.add_column("*")}}, rows.is_reference};
  Binder results(surveyed, options, plan);
  results.grouping = &grouping;
  results.partitioning = &partitioning;
  Project project;
  RowShape defined = results.bind_columns(input.define_locals(columns), project);
  partitioning.finish(std::move(sort_keys), surveyed.shape.front().column);
  input.add_node(std::move(project));
  rows.shape = surveyed.shape;
  return defined;
}

void add_window_functions(Library& library) {
  library.start_family("Window functions");
  library.add(define({"$bucket"}, bucket_of));
  add_window(library, {"rowNumber()", "The row's place in its partition, from 1.", "rowNumber()", "[1,2,3,4]"}, {0},
             [](Partitioning& partition, Binder& binder, const Syntax&) {
               return binder.apply("+", {partition.index(), constant(Value::integer(1))});
             });
  add_window(library, {"rank()", "The place of the first row that sorts alike.", "rank()", "[1,2,2,4]"}, {0},
             known(Fact::rank));
  add_window(library, {"denseRank()", "The same without gaps.", "denseRank()", "[1,2,2,3]"}, {0},
             known(Fact::dense_rank));
  add_window(library, {"cumeDist()", "The share of the rows that sort no later.", "cumeDist()", "[0.25,0.75,0.75,1.0]"},
             {0}, [](Partitioning& partition, Binder& binder, const Syntax&) {
               return binder.apply("divide", {partition.fact(Fact::last_peer), row_count(binder)});
             });
  add_window(library, {"nTile([count])", "Which of so many even buckets it is in.", "nTile(3)", "[1,1,2,3]"}, {0, 1},
             [](Partitioning& partition, Binder& binder, const Syntax& call) {
               std::vector<ExprPtr> arguments = {partition.index(), row_count(binder)};
               arguments.append_range(binder.bind_arguments(call));
               return binder.apply("$bucket", std::move(arguments));
             });
  add_window(library,
             {"lag(value[, rows[, default]])", "The value one row, or so many, before.", "lag(x)", "[null,1,2,2]"},
             {1, 3}, neighbour(-1));
  add_window(library, {"lead(value[, rows[, default]])", "The same after.", "lead(x, 2, 0)", "[2,7,0,0]"}, {1, 3},
             neighbour(1));
}

}  // namespace penstock::dataflow
