#include "lang/sql/time_bounds.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

#include "data/convert.h"
#include "lang/sql/calls.h"
#include "lang/sql/windows.h"

namespace penstock::sql {
namespace {

using Kind = Expression::Kind;

// No end of a range may lie further off. Larger bounds are held just beyond it, so that sums of them cannot overflow.
constexpr Duration max_reach = 366 * one_day;
constexpr Duration unbounded = INT64_MAX / 4;

// Of the last source's time minus an earlier one's.
struct Interval {
  Duration low = -unbounded;
  Duration high = unbounded;

  bool is_finite() const { return low > -unbounded / 2 && high < unbounded / 2; }
  void narrow(const Interval& other) { *this = {std::max(low, other.low), std::min(high, other.high)}; }
};

struct Bound {
  const Source* earlier = nullptr;
  Interval interval;
};

void split_conjuncts(const Expression& condition, std::vector<const Expression*>& parts) {
  if (condition.kind != Kind::all_of) return parts.push_back(&condition);
  for (const ExpressionPtr& operand : condition.operands) split_conjuncts(*operand, parts);
}

class BoundReader {
 public:
  explicit BoundReader(const ExpressionBinder& rows) : rows_(rows) {}

  std::optional<Bound> read(const Expression& conjunct) const {
    const Expressions& operands = conjunct.operands;
    if (conjunct.kind == Kind::between) {
      std::optional<Bound> from = compare(*operands[0], ">=", *operands[1]);
      const std::optional<Bound> to = compare(*operands[0], "<=", *operands[2]);
      if (!from || !to) return std::nullopt;
      from->interval.narrow(to->interval);
      return from;
    }
    static const std::map<std::string, std::string_view> mirrored = {
        {"=", "="}, {"<", ">"}, {"<=", ">="}, {">", "<"}, {">=", "<="}};
    if (conjunct.kind != Kind::operation || !mirrored.contains(conjunct.name())) return std::nullopt;
    const std::optional<Bound> bound = compare(*operands[0], conjunct.name(), *operands[1]);
    return bound ? bound : compare(*operands[1], mirrored.at(conjunct.name()), *operands[0]);
  }

 private:
  std::optional<Bound> compare(const Expression& measured, std::string_view symbol, const Expression& limit) const {
    const bool is_absolute = measured.is_call_of("ABS") && measured.operands.size() == 1 && symbol.starts_with('<');
    const std::optional<SourceGap> gap = as_source_gap(is_absolute ? *measured.operands[0] : measured, rows_.scope());
    const Source* last = &rows_.scope().sources.back();
    if (!gap || (gap->from == last) == (gap->to == last)) return std::nullopt;
    const Value count = rows_.constant_number(limit);
    if (count.is_null()) return std::nullopt;

    const double reach = 2 * max_reach;
    const Duration ticks = std::llround(std::clamp(as_double(count) * static_cast<double>(gap->unit), -reach, reach));
    const Duration excluded = symbol.ends_with('=') ? 0 : 1;
    Interval interval;
    if (!symbol.starts_with('<')) interval.low = ticks + excluded;
    if (!symbol.starts_with('>')) interval.high = ticks - excluded;
    if (is_absolute) interval.low = -interval.high;
    if (gap->to == last) return Bound{gap->from, interval};
    return Bound{gap->to, {-interval.high, -interval.low}};
  }

  const ExpressionBinder& rows_;
};

void check_span(const Interval& range, const std::map<const Source*, Interval>& written, const Location& where) {
  Duration span = range.high - range.low;
  for (const auto& [source, interval] : written) span = std::min(span, interval.high - interval.low);
  if (span < 0)
    refuse(where, "No pair of events can meet this time bound", "Write BETWEEN low AND high, the smaller first.");
  if (span > max_span)
    refuse(where, "A join's time bound can span at most 7 days", "Narrow it. A join of files needs no bound.");
  if (std::max(-range.low, range.high) > max_reach)
    refuse(where, "A join cannot reach over a year away", "Move the bound closer to 0.");
}

}  // namespace

TimeBounds find_time_bounds(const Expression& condition, const ExpressionBinder& rows) {
  std::vector<const Expression*> parts;
  split_conjuncts(condition, parts);
  TimeBounds bounds;
  Interval range;
  std::map<const Source*, Interval> written;
  Location where;
  for (const Expression* part : parts) {
    const std::optional<Bound> bound = BoundReader(rows).read(*part);
    const std::optional<StreamJoin::Range> lag = bound ? bound->earlier->lag : std::nullopt;
    if (!lag || lag->low != lag->high || bound->earlier->may_be_unmatched) bounds.rest.push_back(part);
    if (!lag) continue;
    written[bound->earlier].narrow(bound->interval);
    range.narrow({bound->interval.low - lag->high, bound->interval.high - lag->low});
    where = part->where;
  }
  if (!range.is_finite()) return {.rest = std::move(parts)};
  check_span(range, written, where);
  bounds.range = {range.low, range.high};
  return bounds;
}

void advance_lags(std::vector<Source>& sources, const std::optional<StreamJoin::Range>& range) {
  for (Source& source : sources) {
    if (!range || !source.lag) {
      source.lag.reset();
    } else if (&source == &sources.back()) {
      source.lag = {std::max<Duration>(-range->high, 0), std::max<Duration>(-range->low, 0)};
    } else {
      source.lag = {source.lag->low + std::max<Duration>(range->low, 0),
                    source.lag->high + std::max<Duration>(range->high, 0)};
    }
  }
}

}  // namespace penstock::sql
