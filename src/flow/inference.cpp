#include "flow/inference.h"

#include <fmt/format.h>

#include <algorithm>
#include <bitset>
#include <cctype>
#include <ranges>
#include <unordered_map>
#include <utility>
#include <vector>

#include "base/text.h"
#include "data/convert.h"
#include "data/json_text.h"
#include "expr/patterns/date_pattern.h"

namespace penstock::flow {
namespace {

constexpr size_t max_fields = 2000;
// A cell of so many digits is more likely a card number or another id than a quantity.
constexpr size_t digits_of_an_id = 12;

// The ways to declare a field, from the most to the least telling.
enum Reading : uint8_t {
  boolean,
  integer,
  long_integer,
  real,
  grouped_by_commas,
  grouped_by_points,
  date,
  datetime,
  day_first_time,
  month_first_time,
  day_first,
  month_first,
  record,
  array,
  string,
  reading_count,
  // Not readings, but what else may hold of all of a field's values.
  only_digits = reading_count,
  short_of_an_id,
  fact_count,
};
using Readings = std::bitset<fact_count>;

struct Proposal {
  FieldType type;
  std::string_view format;
  std::string_view locale;
};

constexpr std::array<Proposal, reading_count> proposals = {{{FieldType::boolean},
                                                            {FieldType::integer},
                                                            {FieldType::decimal},
                                                            {FieldType::real},
                                                            {FieldType::decimal, "#,##0.#"},
                                                            {FieldType::decimal, "#,##0.#", "de"},
                                                            {FieldType::date},
                                                            {FieldType::datetime},
                                                            {FieldType::datetime, "dd/MM/yyyy HH:mm:ss"},
                                                            {FieldType::datetime, "MM/dd/yyyy HH:mm:ss"},
                                                            {FieldType::date, "dd/MM/yyyy"},
                                                            {FieldType::date, "MM/dd/yyyy"},
                                                            {FieldType::record},
                                                            {FieldType::array},
                                                            {FieldType::string}}};

std::string as_declaration(const Proposal& proposal) {
  if (proposal.format.empty()) return std::string(spelling(proposal.type));
  return fmt::format("{{type: {0}, format: {1}{2}{1}{3}{4}}}", spelling(proposal.type),
                     proposal.format.find_first_of("#:") == std::string_view::npos ? "" : "'", proposal.format,
                     proposal.locale.empty() ? "" : ", locale: ", proposal.locale);
}

// Digits in threes between `group`s, then perhaps `point` and a fraction.
bool is_grouped(std::string_view text, char group, char point) {
  const auto all_digits = [](std::string_view part) { return !part.empty() && std::ranges::all_of(part, is_digit); };
  const std::vector<std::string_view> halves = split(text.substr(text.starts_with('-') ? 1 : 0), point);
  const std::vector<std::string_view> groups = split(halves.front(), group);
  if (halves.size() > 2 || !all_digits(halves.size() == 2 ? halves.back() : "0") ||
      !std::ranges::all_of(groups, all_digits))
    return false;
  if (groups.front().starts_with('0') && halves.front().size() > 1) return false;
  return groups.size() == 1 ||
         (groups.front().size() <= 3 &&
          std::all_of(groups.begin() + 1, groups.end(), [](std::string_view three) { return three.size() == 3; }));
}

class Classifier {
 public:
  Readings readings_of(Value value) const {
    Readings fits;
    fits[string] = !value.is_nested();
    switch (value.type()) {
      case Type::boolean: return fits.set(boolean);
      case Type::integer: return fits.set(integer).set(long_integer).set(real);
      case Type::real:
      case Type::real32: return fits.set(real);
      case Type::decimal: return fits.set(long_integer).set(real);
      case Type::numeral: return fits | of_number(value.bytes());
      case Type::date: return fits.set(date).set(datetime);
      case Type::time: return fits.set(datetime);
      case Type::record: return fits.set(record);
      case Type::array: return fits.set(array);
      case Type::text: return fits | of_time(value.bytes());
      case Type::cell: return fits | of_cell(trim(value.bytes()));
      default: return fits;
    }
  }

 private:
  static Readings of_number(std::string_view text) {
    Readings fits;
    const Value number = parse_number(text);
    // Zeros in front mark a code, such as a postcode.
    if (number.is_null() || (text.size() > 1 && text[0] == '0' && is_digit(text[1]))) return fits;
    fits[integer] = number.type() == Type::integer;
    fits[long_integer] = text.find_first_of(".eE") == std::string_view::npos && text.size() <= 38;
    return fits.set(real);
  }

  Readings of_time(std::string_view text) const {
    Readings fits;
    fits[datetime] = parse_time(text).has_value();
    fits[date] = fits[datetime] && text.size() == 10;
    if (std::ranges::count(text, '/') != 2 || text.size() < 8 ||
        text.find_first_not_of("0123456789/: ") != std::string_view::npos)
      return fits;
    for (size_t i = 0; i < patterns_.size(); ++i) {
      fits[day_first_time + i] = text.find('/') <= 2 && patterns_[i].parse(text, english_, {}).has_value();
    }
    return fits;
  }

  Readings of_cell(std::string_view text) const {
    Readings fits = of_number(text) | of_time(text);
    fits[boolean] = same_name(text, "true") || same_name(text, "false");
    fits[only_digits] = std::ranges::all_of(text, is_digit);
    fits[short_of_an_id] = text.size() < digits_of_an_id;
    fits[grouped_by_commas] = is_grouped(text, ',', '.');
    fits[grouped_by_points] = is_grouped(text, '.', ',');
    return fits;
  }

  Locale english_{""};
  std::array<DatePattern, 4> patterns_ = {DatePattern("dd/MM/yyyy HH:mm:ss"), DatePattern("MM/dd/yyyy HH:mm:ss"),
                                          DatePattern("dd/MM/yyyy"), DatePattern("MM/dd/yyyy")};
};

std::string as_path_part(std::string_view name) {
  return name.contains('.') || name.starts_with('[') ? fmt::format("[{}]", name) : std::string(name);
}

// Fields in the order that they were first seen, with the readings that fit all their values.
class Findings {
 public:
  void look_at(const std::string& outer, std::string_view name, Value value) {
    if (name.empty()) return;
    const std::string path = outer + as_path_part(name);
    value.is_null() ? note({path}) : note({path, classifier_.readings_of(value), 1});
    if (value.type() != Type::record) return;
    for (const Field& field : fields_of(value)) look_at(path + ".", field.name, field.value);
  }

  void absorb(Findings& later) {
    for (const Finding& finding : std::exchange(later.fields_, {})) note(finding);
    is_cut_short_ |= std::exchange(later.is_cut_short_, false);
    later.index_.clear();
  }

  size_t size() const { return fields_.size(); }

  std::vector<InferredField> fields() const {
    return fields_ | std::views::transform(conclude) | std::ranges::to<std::vector>();
  }

  std::string as_yaml() const {
    std::string yaml = fields_.empty() ? "fields: {}\n" : "fields:\n";
    for (const InferredField& field : fields()) yaml += line_for(field);
    return yaml + (is_cut_short_ ? "  # There are more.\n" : "");
  }

 private:
  struct Finding {
    std::string path;
    Readings fits = Readings().set();
    uint64_t values = 0;
  };

  void note(const Finding& finding) {
    std::string folded = fold_name(finding.path);
    if (const auto known = index_.find(folded); known != index_.end()) {
      fields_[known->second].fits &= finding.fits;
      fields_[known->second].values += finding.values;
      return;
    }
    is_cut_short_ |= fields_.size() == max_fields;
    if (is_cut_short_) return;
    index_.emplace(std::move(folded), fields_.size());
    fields_.push_back(finding);
  }

  static std::string as_key(const std::string& path) {
    const auto is_plain = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_' || c == '.'; };
    if (!path.empty() && std::ranges::all_of(path, is_plain) && !same_name(path, "null")) return path;
    Buffer quoted;
    append_json(quoted, Value::text(Buffer(path).view()));
    std::string key(quoted.view());
    for (size_t at = 0; (at = key.find("${", at)) != std::string::npos; at += 3) key.insert(at, "$");
    return key;
  }

  static InferredField conclude(const Finding& finding) {
    const auto& [path, fits, values] = finding;
    const auto doubtful = [&](std::optional<FieldType> type, std::string doubt) {
      return InferredField{.path = path, .type = type, .doubt = std::move(doubt), .values = values};
    };
    if (values == 0) return doubtful({}, "was always NULL");
    if (fits.none()) return doubtful({}, "has values of several types");
    size_t best = 0;
    while (!fits[best]) ++best;
    const Proposal& proposal = proposals.at(best);
    if (best != string && fits[only_digits] && !fits[short_of_an_id])
      return doubtful(FieldType::string, "Looks like an id: for a quantity, choose " + as_declaration(proposal));
    if ((best == grouped_by_commas || best == day_first_time || best == day_first) && fits[best + 1]) {
      return doubtful(FieldType::string, fmt::format("Ambiguous: choose {} or {}", as_declaration(proposal),
                                                     as_declaration(proposals.at(best + 1))));
    }
    return {path, proposal.type, std::string(proposal.format), std::string(proposal.locale), {}, values};
  }

  static std::string line_for(const InferredField& field) {
    const std::string key = as_key(field.path);
    if (!field.type) return fmt::format("  # {}: {}\n", key, field.doubt);
    return fmt::format("  {}: {}{}{}\n", key, as_declaration({*field.type, field.format, field.locale}),
                       field.doubt.empty() ? "" : "  # ", field.doubt);
  }

  Classifier classifier_;
  std::vector<Finding> fields_;
  std::unordered_map<std::string, size_t> index_;
  bool is_cut_short_ = false;
};

class InferenceParcel final : public Parcel {
 public:
  explicit InferenceParcel(const RowShape& shape) : assembler_(shape) {}

  size_t size() const override { return findings.size(); }
  void add(const Batch& batch, Output& /*rejects*/) override {
    for (const Row row : batch.rows) {
      const std::span<const Value> values = assembler_.assemble(batch, row);
      for (size_t i = 0; i < values.size(); ++i) findings.look_at("", assembler_.header()->names()[i], values[i]);
    }
  }

  Findings findings;

 private:
  RowAssembler assembler_;
};

class InferenceSink final : public Sink {
 public:
  explicit InferenceSink(std::string& proposal) : proposal_(proposal) {}

  void open(const Write& write, Surroundings& /*surroundings*/) override { shape_ = write.shape; }
  std::unique_ptr<Parcel> make_parcel() const override { return std::make_unique<InferenceParcel>(shape_); }
  void accept(Parcel& parcel, bool /*may_commit*/) override {
    findings_.absorb(static_cast<InferenceParcel&>(parcel).findings);
  }
  void prepare(const HeaderPtr& header) override {
    if (!header) return;
    for (const std::string& name : header->names()) findings_.look_at("", name, Value());
  }
  void commit() override { proposal_ = findings_.as_yaml(); }

 private:
  std::string& proposal_;
  RowShape shape_;
  Findings findings_;
};

}  // namespace

std::vector<InferredField> infer_fields(std::span<const Value> records) {
  Findings findings;
  for (const Value row : records) {
    for (const Field& field : fields_of(row)) findings.look_at("", field.name, field.value);
  }
  return findings.fields();
}

std::unique_ptr<Sink> make_inference_sink(std::string& proposal) { return std::make_unique<InferenceSink>(proposal); }

}  // namespace penstock::flow
