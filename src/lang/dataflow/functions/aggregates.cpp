#include <fmt/format.h>

#include <cmath>

#include "data/nested.h"
#include "expr/define.h"
#include "lang/dataflow/grouping.h"
#include "lang/dataflow/lineage.h"

namespace penstock::dataflow {
namespace {

using Kind = AggregateCall::Kind;

// One call of an aggregate function, on its way to the plan's own.
class Call {
 public:
  // With a condition, the first argument chooses the rows.
  Call(Grouping& grouping, const Syntax& written, bool has_condition)
      : grouping_(grouping), written_(written), guard_(grouping.guard) {
    for (const Syntax& part : written.parts) arguments.push_back(input().bind(part, grouping.variables));
    if (!has_condition) return;
    guard_ = guard_ ? all_of({guard_, arguments.front()}) : arguments.front();
    arguments.erase(arguments.begin());
  }

  std::vector<ExprPtr> arguments;

  Binder& input() const { return grouping_.input(); }
  ExprPtr apply(std::string_view name, std::vector<ExprPtr> operands) const {
    return input().apply(name, std::move(operands));
  }
  Formula formula(ExprPtr value) const {
    return formula_of(guard_ ? choice({guard_, std::move(value), constant(Value())}) : std::move(value),
                      written_.where);
  }

  // The plan's aggregates skip NULL.
  ExprPtr aggregate(Kind kind, ExprPtr value, bool distinct = false) const {
    return grouping_.add({.kind = kind, .argument = formula(std::move(value)), .distinct = distinct});
  }
  ExprPtr best(Kind kind, ExprPtr value, std::vector<SortKey> order, uint64_t count = 1) const {
    return grouping_.add(
        {.kind = kind, .argument = formula(std::move(value)), .order = std::move(order), .top_count = count});
  }

  // An array of the arguments, which is never NULL.
  ExprPtr tuple() const { return apply("array", arguments); }
  // NULL if any argument is.
  ExprPtr complete_tuple() const {
    if (arguments.size() == 1) return arguments.front();
    std::vector<ExprPtr> gaps;
    gaps.reserve(arguments.size());
    for (const ExprPtr& argument : arguments) gaps.push_back(apply("$is_null", {argument}));
    return choice({any_of(std::move(gaps)), constant(Value()), tuple()});
  }
  ExprPtr count_rows() const {
    return guard_ ? aggregate(Kind::count, constant(Value::integer(1)))
                  : grouping_.add({.argument = {.text = "count()"}});
  }

  Value constant_argument(size_t index, Type type, std::string_view what) const {
    const Value value = arguments[index]->constant.get();
    if (value.type() == type) return value;
    throw Error::authoring(fmt::format("This must be {}, the same for every row", what), written_.parts[index].where);
  }

  // Ties otherwise go to the earlier row in time, which is not the first once they have been sorted.
  std::vector<SortKey> arrival_order(bool backwards) const {
    if (!backwards && !follows_sort(input().plan(), input().rows().node)) return {};
    return {{{input().row_number(), "row number"}, backwards}};
  }

 private:
  Grouping& grouping_;
  const Syntax& written_;
  ExprPtr guard_;
};

using Lower = std::function<ExprPtr(const Call&)>;

Lower simple(Kind kind, bool distinct = false) {
  return [=](const Call& call) { return call.aggregate(kind, call.complete_tuple(), distinct); };
}

ExprPtr count(const Call& call) { return call.arguments.empty() ? call.count_rows() : simple(Kind::count)(call); }
ExprPtr count_all_distinct(const Call& call) { return call.aggregate(Kind::count, call.tuple(), true); }

Lower at_end(bool last) {
  return [last](const Call& call) {
    const ExprPtr& value = call.arguments.front();
    if (call.arguments.size() > 1 && call.constant_argument(1, Type::boolean, "true or false").is_true()) {
      return call.best(Kind::top_one, value, call.arrival_order(last));
    }
    const ExprPtr found = call.best(Kind::top_one, call.apply("array", {value}), call.arrival_order(last));
    return call.apply("at", {found, constant(Value::integer(1))});
  };
}

ExprPtr values_of(const Call& call, const ExprPtr& ranked) {
  return call.apply("$member", {ranked, text_constant("value")});
}

// With NULLs.
ExprPtr collect(const Call& call) {
  std::vector<SortKey> order = call.arrival_order(false);
  const ExprPtr tuples =
      order.empty() ? call.aggregate(Kind::collect, call.tuple())
                    : values_of(call, call.best(Kind::collect_top, call.tuple(), std::move(order), UINT64_MAX));
  return call.apply("flatten", {tuples});
}

ExprPtr top(const Call& call) {
  const int64_t wanted = call.constant_argument(2, Type::integer, "an integer").as_integer();
  return values_of(call, call.best(Kind::collect_top, call.arguments[0], {{call.formula(call.arguments[1]), true}},
                                   static_cast<uint64_t>(std::max<int64_t>(wanted, 0))));
}

// It is a quarter of the variance of the sums less that of the differences.
Lower covariance(Kind variance) {
  return [variance](const Call& call) {
    const std::vector<ExprPtr> pair = {call.apply("$float", {call.arguments[0]}),
                                       call.apply("$float", {call.arguments[1]})};
    const ExprPtr excess = call.apply(
        "-", {call.aggregate(variance, call.apply("+", pair)), call.aggregate(variance, call.apply("-", pair))});
    return call.apply("divide", {excess, constant(Value::integer(4))});
  };
}

// The third or fourth standardised moment of an array of reals, less that of the normal distribution.
constexpr auto shape_of = [](Value values, int64_t order) {
  double count = 0;
  double mean = 0;
  for (const Value value : elements_of(values)) mean += (value.as_real() - mean) / ++count;
  double squares = 0;
  double powers = 0;
  for (const Value value : elements_of(values)) {
    squares += std::pow(value.as_real() - mean, 2);
    powers += std::pow(value.as_real() - mean, order);
  }
  if (squares == 0) return Value();
  return checked_real(powers / count / std::pow(squares / count, static_cast<double>(order) / 2) -
                      (order == 4 ? 3 : 0));
};

Lower shape(int64_t order) {
  return [order](const Call& call) {
    return call.apply("$shape", {call.aggregate(Kind::collect, call.apply("$float", call.arguments)),
                                 constant(Value::integer(order))});
  };
}

void add_aggregate(Library& library, FunctionInfo info, Arity arity, const Lower& lower, bool has_condition = false) {
  library.add(std::move(info), arity, [lower, has_condition](Binder& binder, const Syntax& call) {
    if (binder.grouping != nullptr) return lower(Call(*binder.grouping, call, has_condition));
    throw Error::authoring(fmt::format("{} is an aggregate function, which cannot be called here", call.name), {},
                           "Call it in a summarize or analyze step, outside any other aggregate function.");
  });
}

// Adds the function, and its twin that takes a condition first. The examples call them on `x`, and where `x > 1`.
void add_with_twin(Library& library, const std::string& name, std::string description, const Lower& lower,
                   std::array<std::string, 2> results, std::string_view parameters = "number", Arity arity = {1}) {
  const std::string_view sample = arity.min == 2 ? "x, -x" : "x";
  add_aggregate(library,
                {fmt::format("{}({})", name, parameters), std::move(description), fmt::format("{}({})", name, sample),
                 results[0]},
                arity, lower);
  add_aggregate(library,
                {fmt::format("{}If(condition, {})", name, parameters), "The same for the rows that meet a condition.",
                 fmt::format("{}If(x > 1, {})", name, sample), results[1]},
                {arity.min + 1, std::max(arity.max, arity.max + 1)}, lower, true);
}

void add_counts(Library& library) {
  add_with_twin(library, "count", "The number of rows, or of those in which no argument is null.", count, {"4", "3"},
                "[value, ...]", {0, any_number});
  add_aggregate(library, {"countAll([value])", "The number of rows, nulls and all.", "countAll(null)", "4"}, {0, 1},
                [](const Call& call) { return call.count_rows(); });
  add_aggregate(library, {"countDistinct(value, ...)", "The number of different values.", "countDistinct(x)", "3"},
                {1, any_number}, simple(Kind::count, true));
  add_aggregate(library,
                {"countAllDistinct(value, ...)", "The same, with null as a value.", "countAllDistinct(x, null)", "3"},
                {1, any_number}, count_all_distinct);
  add_aggregate(library,
                {"approxDistinctCount(value[, error])", "The same as `countDistinct`, and as exact.",
                 "approxDistinctCount(x)", "3"},
                {1, 2}, [](const Call& call) { return call.aggregate(Kind::count, call.arguments[0], true); });
  add_aggregate(
      library, {"isDistinct(value, ...)", "Whether no two rows have the same values.", "isDistinct(x)", "false"},
      {1, any_number}, [](const Call& call) { return call.apply("=", {count_all_distinct(call), call.count_rows()}); });
}

void add_statistics(Library& library) {
  library.add(define({"$shape"}, shape_of));
  const std::array<std::string, 2> deviations = {"2.70801280154532", "2.886751345948129"};
  const std::array<std::string, 2> variances = {"7.333333333333333", "8.333333333333334"};
  add_with_twin(library, "stddev", "The standard deviation of a sample.", simple(Kind::deviation), deviations);
  add_with_twin(library, "stddevSample", "The same as `stddev`.", simple(Kind::deviation), deviations);
  add_with_twin(library, "stddevPopulation", "The standard deviation of a population.",
                simple(Kind::deviation_population), {"2.345207879911715", "2.357022603955158"});
  add_with_twin(library, "variance", "The variance of a sample.", simple(Kind::variance), variances);
  add_with_twin(library, "varianceSample", "The same as `variance`.", simple(Kind::variance), variances);
  add_with_twin(library, "variancePopulation", "The variance of a population.", simple(Kind::variance_population),
                {"5.5", "5.555555555555556"});
  add_with_twin(library, "covarianceSample", "The covariance of a sample.", covariance(Kind::variance),
                {"-7.333333333333333", "-8.333333333333334"}, "a, b", {2});
  add_with_twin(library, "covariancePopulation", "The covariance of a population.",
                covariance(Kind::variance_population), {"-5.5", "-5.555555555555556"}, "a, b", {2});
  add_with_twin(library, "skewness", "The skewness of a population.", shape(3),
                {"1.0466216984729968", "0.7071067811865477"});
  add_with_twin(library, "kurtosis", "The excess kurtosis of a population.", shape(4), {"-0.7355371900826446", "-1.5"});
}

}  // namespace

void add_aggregates(Library& library) {
  library.start_family("Aggregate functions");
  add_counts(library);
  add_with_twin(library, "sum", "The sum: an integer if all are, and otherwise a double.", simple(Kind::sum),
                {"12", "11"});
  add_with_twin(library, "sumDistinct", "The sum of the different values.", simple(Kind::sum, true), {"10", "9"});
  add_with_twin(library, "avg", "The mean.", simple(Kind::average), {"3.0", "3.6666666666666665"});
  add_with_twin(library, "mean", "The same as `avg`.", simple(Kind::average), {"3.0", "3.6666666666666665"});
  add_with_twin(library, "min", "The least value.", simple(Kind::min), {"1", "2"}, "value");
  add_with_twin(library, "max", "The greatest value.", simple(Kind::max), {"7", "7"}, "value");
  add_aggregate(library,
                {"first(value[, ignoreNulls])", "The value in the first row: in time order, unless they were sorted.",
                 "first(x)", "1"},
                {1, 2}, at_end(false));
  add_aggregate(library, {"last(value[, ignoreNulls])", "The value in the last row.", "last(x)", "7"}, {1, 2},
                at_end(true));
  add_aggregate(library, {"collect(value)", "An array of the values, nulls too.", "collect(x)", "[1,2,2,7]"}, {1},
                collect);
  add_aggregate(library, {"collectUnique(value)", "An array of the different values.", "collectUnique(x)", "[1,2,7]"},
                {1}, simple(Kind::collect, true));
  add_aggregate(library,
                {"topN(value, score, count)", "An array of the values in the rows that score highest.",
                 "topN(-x, x, 2)", "[-7,-2]"},
                {3}, top);
  add_statistics(library);
}

}  // namespace penstock::dataflow
