// Runs a pattern's automaton over each partition, with every partial match advancing by one row at a time.

#include <absl/container/flat_hash_set.h>
#include <absl/container/inlined_vector.h>
#include <fmt/format.h>

#include <algorithm>
#include <limits>
#include <utility>

#include "data/compare.h"
#include "operators/emitter.h"
#include "operators/formulas.h"
#include "operators/match/match_layout.h"
#include "operators/state/fifo.h"
#include "operators/state/partitions.h"

namespace penstock {
namespace {

constexpr size_t max_partial_matches = 10'000;  // In one partition.
constexpr uint64_t no_row = std::numeric_limits<uint64_t>::max();

// Rows go by their serial number within their partition.
struct PartialMatch {
  // Consecutive rows that are bound to the variable of one state.
  struct Run {
    uint32_t state;
    uint32_t length;
  };

  uint32_t state = Automaton::start;
  uint64_t first_row = 0;
  absl::InlinedVector<uint64_t, 6> summaries;  // The row that gives each its value.
  std::vector<Run> runs;                       // Only for the classifier.
};

struct Partition {
  std::vector<PartialMatch> partials;  // By first row, and then the preferred first.
  // The rows from the oldest partial match's first.
  Fifo<Time> times;
  Fifo<OwnedValue> arguments;
};

// A way for a partial match to take the current row.
struct Move {
  uint32_t partial;
  uint32_t state;
  bool fits;
};

class MatchOperator final : public Operator {
 public:
  explicit MatchOperator(std::shared_ptr<const MatchLayout> layout)
      : layout_(std::move(layout)),
        encoder_(layout_->partition),
        verdicts_(layout_->variables.size()),
        tests_(layout_->context.plan.column_names.size(), layout_->summary_ids, tests_per_batch),
        emitter_(layout_->results.size(), layout_->context.batch_size) {
    for (const MatchLayout::Variable& variable : layout_->variables) {
      conditions_.push_back(make_evaluator(variable.condition.expr, layout_->context.plan.limits));
    }
  }

  void push(const Batch& input, Output& output) override {
    arena_.reset();
    batch_ = input;
    batch_.arena = &arena_;
    for (size_t i = 0; i < conditions_.size(); ++i) {
      if (!layout_->variables[i].reads_history) verdicts_[i] = conditions_[i]->evaluate(batch_);
    }
    const std::span<const Key> keys = encoder_.encode(batch_);
    for (size_t i = 0; i < keys.size(); ++i) {
      row_ = batch_.rows[i];
      partitions_.expire(now());
      if (partitions_.find(keys[i]) == nullptr && !may_start()) continue;
      Partition& partition = partitions_.renew(keys[i], now() + layout_->match.duration).first;
      step(partition, output);
      if (partition.partials.empty()) partitions_.erase(keys[i]);
    }
    emitter_.flush(output);
  }

  void advance(Time watermark, Output& /*output*/) override { partitions_.expire(watermark); }

  void save(Buffer& state) const override {
    const auto save_all = [&](const auto& items) {
      state.put(items.size());
      for (const auto& item : items) state.put(item);
    };
    partitions_.save(state, [&](const Partition& partition) {
      state.put(partition.times.first());
      save_all(partition.times);
      for (const OwnedValue& argument : partition.arguments) pack(state, argument.get());
      state.put(partition.partials.size());
      for (const PartialMatch& partial : partition.partials) {
        state.put(partial.state);
        state.put(partial.first_row);
        save_all(partial.summaries);
        save_all(partial.runs);
      }
    });
  }

  void restore(Unpacker& state) override {
    const auto restore_all = [&]<class Items>(Items& items) {
      items.resize(state.get<size_t>());
      for (auto& item : items) item = state.get<typename Items::value_type>();
    };
    partitions_.restore(state, [&](Partition& partition) {
      forget_before(partition, state.get<uint64_t>());
      for (auto count = state.get<size_t>(); count > 0; --count) partition.times.push(state.get<Time>());
      for (size_t count = partition.times.size() * layout_->argument_count; count > 0; --count) {
        partition.arguments.push(OwnedValue(state.value()));
      }
      partition.partials.resize(state.get<size_t>());
      for (PartialMatch& partial : partition.partials) {
        partial.state = state.get<uint32_t>();
        partial.first_row = state.get<uint64_t>();
        restore_all(partial.summaries);
        restore_all(partial.runs);
      }
    });
  }

 private:
  static constexpr Row tests_per_batch = 256;

  Time now() const { return batch_.times[row_]; }
  std::optional<size_t> variable_of(uint32_t state) const { return layout_->automaton[state].variable; }

  // Spares most rows of a selective pattern the cost of a partition.
  bool may_start() const {
    return std::ranges::any_of(layout_->automaton[Automaton::start].next, [&](uint32_t state) {
      const std::optional<size_t> variable = variable_of(state);
      if (!variable || layout_->variables[*variable].reads_history) return true;
      return verdicts_[*variable][row_].is_true() || verdicts_[*variable][row_].is_error();
    });
  }

  void step(Partition& partition, Output& output) {
    std::vector<PartialMatch>& partials = partition.partials;
    partials.erase(partials.begin(), std::ranges::find_if(partials, [&](const PartialMatch& partial) {
                     return partition.times[partial.first_row] + layout_->match.duration >= now();
                   }));
    const uint64_t serial = partition.times.next();
    partition.times.push(now());
    for (const Column column : batch_.columns.first(layout_->argument_count)) {
      partition.arguments.push(OwnedValue(column[row_]));
    }
    partials.emplace_back().first_row = serial;
    partials.back().summaries.assign(layout_->arguments.size(), no_row);

    moves_.clear();
    for (uint32_t i = 0; i < partials.size(); ++i) {
      for (const uint32_t state : layout_->automaton[partials[i].state].next) moves_.push_back({i, state, true});
    }
    failure_.clear();
    for (size_t variable = 0; variable < conditions_.size(); ++variable) test(partition, variable);
    if (failure_.empty()) {
      make_moves(partition, output);
    } else {
      // The pattern goes on as if the row had never come.
      partials.pop_back();
      reject_row(output);
    }
    forget_before(partition, partials.empty() ? partition.times.next() : partials.front().first_row);
  }

  void forget_before(Partition& partition, uint64_t serial) const {
    partition.times.drop_before(serial);
    partition.arguments.drop_before(serial * layout_->argument_count);
  }

  Value value_at(const Partition& partition, size_t summary, uint64_t serial) const {
    if (serial == no_row) return {};
    return partition.arguments[serial * layout_->argument_count + layout_->arguments[summary]].get();
  }

  // The row that gives a summary its value once the current row is bound to its variable too.
  uint64_t updated(const Partition& partition, size_t summary, uint64_t known) const {
    using Kind = Match::Summary::Kind;
    const Kind kind = layout_->match.summaries[summary].kind;
    const uint64_t current = partition.times.next() - 1;
    if (kind == Kind::last) return current;
    if (kind == Kind::first) return known == no_row ? current : known;
    const Value value = value_at(partition, summary, current);
    if (value.is_null()) return known;
    if (known == no_row) return current;
    const std::weak_ordering order = sort_order(value, value_at(partition, summary, known));
    return (kind == Kind::min ? order < 0 : order > 0) ? current : known;
  }

  // Decides the moves that would bind the current row to this variable.
  void test(const Partition& partition, size_t variable) {
    const auto decide = [&](Move& move, Value verdict) {
      move.fits = verdict.is_true();
      if (verdict.is_error() && failure_.empty()) {
        failure_ = failure_reason(layout_->variables[variable].condition, verdict);
      }
    };
    const auto evaluate = [&] {
      const Column verdicts = conditions_[variable]->evaluate(tests_.batch());
      for (Row i = 0; i < tested_.size(); ++i) decide(*tested_[i], verdicts[i]);
      tests_.clear();
      tested_.clear();
    };
    for (Move& move : moves_) {
      if (variable_of(move.state) != variable) continue;
      if (!layout_->variables[variable].reads_history) {
        decide(move, verdicts_[variable][row_]);
        continue;
      }
      const auto& known = partition.partials[move.partial].summaries;
      for (size_t i = 0; i < known.size(); ++i) {
        const bool changes = layout_->match.summaries[i].variable == variable;
        tests_.cell(i) = value_at(partition, i, changes ? updated(partition, i, known[i]) : known[i]);
      }
      tests_.end_row(now(), batch_.positions[row_]);
      tested_.push_back(&move);
      if (tests_.full()) evaluate();
    }
    if (!tested_.empty()) evaluate();
  }

  // Of the ways to match one stretch of rows only the preferred is emitted, and of the partial matches with one first
  // row that no later row could tell apart only the preferred is kept. That keeps their number from being exponential.
  void make_moves(Partition& partition, Output& output) {
    std::erase_if(moves_, [](const Move& move) { return !move.fits; });
    next_.clear();
    uint64_t emitted_from = no_row;
    for (size_t i = 0; i < moves_.size(); ++i) {
      PartialMatch& from = partition.partials[moves_[i].partial];
      const bool is_last_move = i + 1 == moves_.size() || moves_[i + 1].partial != moves_[i].partial;
      PartialMatch partial = is_last_move ? std::move(from) : from;
      bind_row(partition, partial, moves_[i].state);

      const Automaton::State& state = layout_->automaton[partial.state];
      if (state.accepts && std::exchange(emitted_from, partial.first_row) != partial.first_row) {
        emit(partition, partial, output);
      }
      if (!state.next.empty() && is_novel(partial)) next_.push_back(std::move(partial));
      if (next_.size() > max_partial_matches) {
        throw Error::failure(
            fmt::format("MATCH_RECOGNIZE has over {} partial matches in one partition", max_partial_matches),
            "Shorten LIMIT DURATION, add PARTITION BY, or define the pattern's first variable more narrowly.");
      }
    }
    partition.partials.assign(std::make_move_iterator(next_.begin()), std::make_move_iterator(next_.end()));
  }

  void bind_row(const Partition& partition, PartialMatch& partial, uint32_t state) const {
    partial.state = state;
    if (const std::optional<size_t> variable = variable_of(state)) {
      for (const size_t i : layout_->variables[*variable].summaries) {
        partial.summaries[i] = updated(partition, i, partial.summaries[i]);
      }
    }
    if (!layout_->classifies) return;
    if (partial.runs.empty() || partial.runs.back().state != state) partial.runs.push_back({state, 0});
    ++partial.runs.back().length;
  }

  // Whether `next_`, to which it is then added, lacks a partial match with the same first row and the same future.
  bool is_novel(const PartialMatch& partial) {
    const auto future = [&](const PartialMatch& of) {
      Future words = {of.state};
      for (const size_t summary : layout_->deciding) words.push_back(of.summaries[summary]);
      return words;
    };
    if (next_.empty() || next_.back().first_row != partial.first_row) {
      if (!futures_.empty()) futures_.clear();
      return true;
    }
    if (futures_.empty()) futures_.insert(future(next_.back()));
    return futures_.insert(future(partial)).second;
  }

  void emit(const Partition& partition, const PartialMatch& match, Output& output) {
    size_t index = 0;
    for (const size_t key : layout_->partition) emitter_.set(index++, batch_.columns[key][row_]);
    for (size_t i = 0; i < match.summaries.size(); ++i)
      emitter_.copy(index++, value_at(partition, i, match.summaries[i]));
    if (layout_->classifies) {
      for (const auto [state, length] : match.runs) {
        const std::optional<size_t> variable = variable_of(state);
        const Value name =
            variable ? Value::text(emitter_.arena().copy(layout_->match.variables[*variable].name)) : Value();
        for (uint32_t i = 0; i < length; ++i) names_.add(name);
      }
      emitter_.set(index, names_.finish_array(emitter_.arena()));
    }
    emitter_.end_row(now(), batch_.positions[row_], output);
  }

  void reject_row(Output& output) const {
    std::vector<Field> fields;
    for (size_t i = 0; i < layout_->argument_count; ++i) {
      const auto summary = std::ranges::find(layout_->arguments, i) - layout_->arguments.begin();
      fields.push_back({layout_->match.summaries[summary].argument.text, batch_.columns[i][row_]});
    }
    output.reject(batch_.positions[row_], fields, failure_);
  }

  using Future = absl::InlinedVector<uint64_t, 4>;

  std::shared_ptr<const MatchLayout> layout_;
  KeyEncoder encoder_;
  Partitions<Partition> partitions_;
  std::vector<std::unique_ptr<Evaluator>> conditions_;

  // For the current batch and row.
  Arena arena_;
  Batch batch_;
  Row row_ = 0;
  std::vector<Column> verdicts_;  // Of the conditions that read no history.
  std::vector<Move> moves_;
  BatchBuilder tests_;
  std::vector<Move*> tested_;
  std::string failure_;
  std::vector<PartialMatch> next_;
  absl::flat_hash_set<Future> futures_;
  NestedBuilder names_;
  Emitter emitter_;
};

}  // namespace

std::unique_ptr<Operator> make_match_operator(std::shared_ptr<const MatchLayout> layout) {
  return std::make_unique<MatchOperator>(std::move(layout));
}

}  // namespace penstock
