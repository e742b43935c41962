#include "connectors/sqlite/row_parcel.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <utility>

#include "base/text.h"
#include "formats/json/json.h"
#include "operators/formulas.h"

namespace penstock::sqlite {
namespace {

constexpr size_t most_columns = 2000;
constexpr size_t most_fittings = 1024;

// How rows with some set of fields go into the table.
struct Fitting {
  std::string problem;  // If they do not.
  std::vector<TableColumn> columns;
  Buffer packed_names;
};

std::string claim_columns(const Target& target, const std::vector<std::string>& folded_names) {
  const std::scoped_lock lock(target.mutex);
  const auto is_new = [&](const std::string& name) { return !target.new_columns.contains(name); };
  const auto added = static_cast<size_t>(std::ranges::count_if(folded_names, is_new));
  if (target.schema.columns.size() + target.new_columns.size() + added > most_columns)
    return fmt::format("the table would have over {} columns; store documents instead", most_columns);
  target.new_columns.insert(folded_names.begin(), folded_names.end());
  return {};
}

// Returns why not, if they cannot be.
std::string choose_columns(const Target& target, const std::vector<std::string>& names, Fitting& fitting) {
  const SqliteSinkConfig& config = target.config;
  std::set<std::string> seen;
  std::vector<std::string> added;
  for (const std::string& name : names) {
    if (!seen.insert(fold_name(name)).second) return fmt::format("it has the field '{}' twice", name);
    if (name.contains('\0')) return "a field's name holds a NUL character";
    const TableColumn* known = target.schema.find(name);
    if (known == nullptr && config.must_exist) return fmt::format("the table has no column '{}'", name);
    if (known != nullptr && known->is_generated) return fmt::format("the table computes its column '{}' itself", name);
    if (known == nullptr) added.push_back(fold_name(name));
    TableColumn& column = fitting.columns.emplace_back(known != nullptr ? *known : TableColumn{name});
    column.refuses_null |= std::ranges::any_of(config.key, [&](const auto& key) { return same_name(key, name); });
    pack_bytes(fitting.packed_names, name);
  }
  for (const std::string& key : config.key) {
    if (!seen.contains(fold_name(key))) return fmt::format("it lacks the key '{}'", key);
  }
  for (const TableColumn& column : target.schema.columns) {
    if (column.needs_value && !seen.contains(fold_name(column.name)))
      return fmt::format("it lacks '{}', which the table requires", column.name);
  }
  return names.empty() ? "it has no fields" : claim_columns(target, added);
}

class FittingParcel final : public RowParcel {
 public:
  explicit FittingParcel(const Target& target) : target_(target), assembler_(target.write.shape) {
    if (!target.config.stores_documents) return;
    documents_ = json_output({})->make_row_encoder(target.write.shape);
    std::vector<std::string> names = target.config.key;
    for (size_t i = 0; i < names.size(); ++i) keys_.emplace_back(Formula{target.write.routing[i], names[i]}, Limits());
    names.emplace_back(sqlite_document_column);
    document_header_ = std::make_shared<const Header>(std::move(names));
  }

  void add(const Batch& input, Output& rejects) override {
    Batch batch = input;
    key_values_.clear();
    for (CheckedFormula& key : keys_) key_values_.push_back(key.evaluate(batch, rejects));
    for (const Row row : batch.rows) {
      const std::span<const Value> values = documents_ ? document(batch, row) : assembler_.assemble(batch, row);
      follow(documents_ ? document_header_ : assembler_.header());
      if (!fitting_->problem.empty()) [[unlikely]] {
        rejects.reject(batch, row, fitting_->problem);
      } else if (const std::string problem = append(values, *batch.arena); !problem.empty()) [[unlikely]] {
        rejects.reject(batch, row, problem);
      } else {
        positions.push_back(batch.positions[row]);
      }
    }
    end_run();
  }

 private:
  std::span<const Value> document(const Batch& batch, Row row) {
    text_.clear();
    documents_->encode(batch, row, text_);
    values_.clear();
    for (const Column& key : key_values_) values_.push_back(key[row]);
    values_.push_back(Value::text(text_.view().substr(0, text_.size() - 1)));
    return values_;
  }

  void follow(const HeaderPtr& header) {
    if (header == header_) return;
    end_run();
    header_ = header;
    if (fittings_.size() >= most_fittings) fittings_.clear();
    const auto [entry, is_new] = fittings_.try_emplace(header);
    fitting_ = &entry->second;
    if (is_new) entry->second.problem = choose_columns(target_, header->names(), entry->second);
  }

  // Returns why not, if the row does not fit.
  std::string append(std::span<const Value> values, Arena& arena) {
    const size_t before = runs.size();
    const bool begins_run = !run_start_;
    if (begins_run) {
      pack(runs, Value::of_bytes(Type::array, fitting_->packed_names.view()));
      run_start_ = begin_packed(runs, Type::array);
    }
    for (size_t i = 0; i < values.size(); ++i) {
      const TableColumn& column = fitting_->columns[i];
      const Value stored = column.store(values[i], arena);
      if (stored.is_error()) [[unlikely]] {
        runs.resize(before);
        if (begins_run) run_start_.reset();
        return fmt::format("'{}' does not fit its column{}: {}", column.name,
                           column.type.empty() ? "" : " of type " + column.type, stored.reason());
      }
      pack(runs, stored);
    }
    return {};
  }

  void end_run() {
    if (run_start_) end_packed(runs, *run_start_);
    run_start_.reset();
  }

  const Target& target_;
  RowAssembler assembler_;
  std::map<HeaderPtr, Fitting> fittings_;
  HeaderPtr header_;
  const Fitting* fitting_ = nullptr;
  std::optional<size_t> run_start_;

  std::unique_ptr<RowEncoder> documents_;
  HeaderPtr document_header_;
  std::vector<CheckedFormula> keys_;
  std::vector<Column> key_values_;
  std::vector<Value> values_;
  Buffer text_;
};

}  // namespace

std::unique_ptr<RowParcel> make_row_parcel(const Target& target) { return std::make_unique<FittingParcel>(target); }

}  // namespace penstock::sqlite
