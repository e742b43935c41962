// Finding the records of a JSON file, good and bad.

#include <absl/cleanup/cleanup.h>
#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "data/json_text.h"
#include "formats/documents.h"
#include "formats/json/json.h"
#include "formats/json/object_reader.h"
#include "formats/layouts.h"

namespace penstock {
namespace {

constexpr size_t none = std::string_view::npos;

// Steps from record to record. Framing and decoding both use it, so they agree on where a bad record ends.
class RecordWalker {
 public:
  struct Record {
    std::string_view text;
    const char* problem = nullptr;
    bool cut_short = false;  // More bytes could change the verdict or the end.
  };

  // `in_array`: the file is an array, so that its records need not start or end lines.
  RecordWalker(const DecodeRequest& request, bool in_array) : objects_(request), in_array_(in_array) {}

  const ObjectReader& objects() const { return objects_; }
  const char* failed_at() { return objects_.scanner().failed_at(); }
  void set_in_array(bool in_array) { in_array_ = in_array; }
  // Whether the last thing passed was the `]` of an array of records.
  bool array_closed() const { return array_closed_; }

  // Passes what lies between records: spaces, commas, and the brackets of arrays of records.
  const char* skip_between(const char* at, const char* end) {
    for (; *(at = skip_json_space(at)) != '{'; ++at) {
      const bool opens = *at == '[' && holds_records(at, end);
      if (*at != ',' && *at != ']' && !opens) break;
      if (*at != ',') array_closed_ = *at == ']';
    }
    return at;
  }

  [[gnu::always_inline]] Record read(const char* at, std::string_view all, DecodeTarget* target,
                                     const FieldLists* kept = nullptr) {
    const char* end = all.data() + all.size();
    array_closed_ = false;
    if (*at == '{') [[likely]] {
      const char* stop = objects_.read(at, end, target, kept);
      if (stop != nullptr && (*stop == '\n' || ends_well(stop, end))) [[likely]]
        return {{at, stop}};
      if (stop != nullptr) objects_.scanner().fail(stop, "more follows the object on its line");
    } else if (const char* stop = objects_.scanner().skip_value(at, 0)) {
      objects_.scanner().fail(stop, "a record must be an object in { }");
    }
    return read_bad(at, all);
  }

 private:
  // A chunk that ends here was cut before a record.
  static bool holds_records(const char* bracket, const char* end) {
    const char* next = skip_json_space(bracket + 1);
    return *next == '{' || *next == ']' || next == end;
  }

  bool ends_well(const char* at, const char* end) const {
    if (in_array_) return true;
    while (*at == ' ' || *at == '\t' || *at == '\r' || *at == ',' || *at == ']') ++at;
    return at == end || *at == '\n' || *at == '{' || *at == '[';
  }

  [[gnu::noinline]] Record read_bad(const char* at, std::string_view all) {
    const auto start = static_cast<size_t>(at - all.data());
    size_t end = in_array_ ? end_on_same_line(all, start) : none;
    if (end == none) end = end_by_indentation(all, start);
    // A word or an escape fails at its first byte, some way before the end that cut it.
    const bool failed_at_end = all.data() + all.size() - objects_.scanner().failed_at() <= 6;
    std::string_view text = all.substr(start, end - start);
    while (text.size() > 1 && is_space(text.back())) text.remove_suffix(1);
    return {text, objects_.scanner().problem(), failed_at_end || end == none};
  }

  // The comma or bracket that ends an array's element, if brackets balance before its line ends.
  static size_t end_on_same_line(std::string_view all, size_t start) {
    int depth = 0;
    bool in_text = false;
    for (size_t i = start; i < all.size() && all[i] != '\n'; ++i) {
      const char c = all[i];
      if (in_text || c == '"') {
        if (c == '\\' && !all.substr(i + 1).starts_with('\n')) ++i;
        in_text ^= c == '"';
      } else if (depth == 0 && i > start && (c == ',' || c == ']')) {
        return i;
      } else {
        depth = std::max(0, depth + int{c == '{' || c == '['} - int{c == '}' || c == ']'});
      }
    }
    return none;
  }

  // The first line that does not belong to the bad record. Those that do are indented further than its first, or
  // start with a key or a closing bracket; nested objects must not be taken for records.
  static size_t end_by_indentation(std::string_view all, size_t start) {
    const size_t before = all.substr(0, start).find_last_not_of(" \t");
    const size_t indent = start - (before + 1);
    for (size_t line = all.find('\n', start); line != none; line = all.find('\n', line + 1)) {
      const size_t first = all.find_first_not_of(" \t\r", line + 1);
      if (first == none) break;
      const size_t depth = first - line - 1;
      if (all[first] == '\n' || depth > indent) continue;
      if (depth < indent || (all[first] != '}' && all[first] != '"')) return line;
    }
    return none;
  }

  ObjectReader objects_;
  bool in_array_;
  bool array_closed_ = false;
};

// What a thread needs to take rows apart.
struct Expander {
  static Expander& own() {
    thread_local const auto expander = std::make_unique<Expander>();
    return *expander;
  }

  KeptFields kept;
  bool keeping_pays = false;
  DecodeRequest no_fields{.limits = {.max_depth = deepest_nesting}};
  ObjectReader objects{no_fields};
  uint64_t names_version = 0;
};

class JsonChunkDecoder final : public ChunkDecoder, public DocumentDecoder {
 public:
  JsonChunkDecoder(const DecodeRequest& request, bool in_array) : walker_(request, in_array) {}

  void decode(std::string_view records, DecodeTarget& target) override {
    decode_chunk(target, [&](KeptFields* kept) { return decode(records, is_valid_utf8(records), target, kept); });
  }

  void decode(std::span<const std::string_view> documents, DecodeTarget& target) override {
    const bool all_utf8 = is_valid_utf8({documents.front().begin(), documents.back().end()});
    decode_chunk(target, [&](KeptFields* kept) {
      size_t rows = 0;
      for (size_t i = 0; i < documents.size(); ++i) {
        start_document(target, i, documents[i]);
        const std::string_view records = documents[i][0] == '{' ? documents[i] : open_document(documents[i], target);
        rows += decode(records, all_utf8, target, kept);
        walker_.set_in_array(false);
      }
      return rows;
    });
  }

  RecordFormat format() const override { return layout_by_id(layout_).format(); }

 private:
  // The records of one that does not start with an object.
  std::string_view open_document(std::string_view document, DecodeTarget& target) {
    const std::string_view end = document.substr(document.size());
    const std::string_view content = trim(document.substr(skip_byte_order_mark(document)));
    const bool is_array = content.starts_with('[');
    if (is_array && !content.ends_with(']')) {
      target.reject(document, "malformed JSON: it ends before its array is closed");
      return end;
    }
    walker_.set_in_array(is_array);
    const std::string_view records(content.begin() + (is_array ? 1 : 0), end.begin());
    if (walker_.skip_between(records.data(), end.data()) == end.data()) target.skip_empty_row();
    return records;
  }

  // `decode_rows` returns their number.
  template <class DecodeRows>
  static void decode_chunk(DecodeTarget& target, DecodeRows decode_rows) {
    Expander& expander = Expander::own();
    expander.kept.forget();
    size_t rows = 0;
    const absl::Cleanup forget = [&] { expander.keeping_pays = 2 * expander.kept.forget() > rows; };
    rows = decode_rows(expander.keeping_pays ? &expander.kept : nullptr);
    target.flush();
  }

  size_t decode(std::string_view records, bool all_utf8, DecodeTarget& target, KeptFields* kept) {
    size_t rows = 0;
    const char* end = records.data() + records.size();
    for (const char* at = records.data(); (at = walker_.skip_between(at, end)) < end;) {
      const RecordWalker::Record record =
          walker_.read(at, records, &target, kept != nullptr ? &kept->lists() : nullptr);
      if (record.problem != nullptr) [[unlikely]] {
        target.reject(record.text, fmt::format("malformed JSON: {}", record.problem));
      } else if (const FieldRequest* repeated = walker_.objects().repeated()) [[unlikely]] {
        target.reject(record.text, fmt::format("it has two fields named '{}'", repeated->name));
      } else if (!all_utf8 && !is_valid_utf8(record.text)) [[unlikely]] {
        target.reject(record.text, not_utf8);
      } else {
        if (kept != nullptr) kept->end_row(record.text, walker_.objects().names_version());
        ++rows;
        target.end_row(Value::of_bytes(Type::raw_row, record.text, layout_));
      }
      if (kept != nullptr) kept->drop_row();
      at += record.text.size();
    }
    return rows;
  }

  RecordWalker walker_;
  uint32_t layout_ = json_layout();
};

class JsonFileDecoder final : public FileDecoder {
 public:
  JsonFileDecoder(const DecodeRequest& request, std::string name) : request_(request), name_(std::move(name)) {}

  Frame frame(std::string_view bytes, More more) override {
    size_t start = 0;
    if (!walker_) {
      start = skip_byte_order_mark(bytes);
      const size_t first = bytes.find_first_not_of(" \t\r\n", start);
      if (can_wait(more) && (first == none || byte_order_mark.starts_with(bytes))) return {};
      in_array_ = first != none && bytes[first] == '[';
      if (in_array_) start = first + 1;
      walker_.emplace(request_, in_array_);
    }
    bytes.remove_prefix(start);
    size_t end = none;
    if (!in_array_) end = more == More::none ? bytes.size() : last_line_boundary(bytes);
    if (more == More::paused && end != none) end += walk(bytes.substr(end), more);
    return {start, start + (end != none ? end : walk(bytes, more))};
  }

  std::unique_ptr<ChunkDecoder> make_chunk_decoder() const override {
    return std::make_unique<JsonChunkDecoder>(request_, in_array_);
  }

  std::string learnt() const override { return in_array_ ? "[" : ""; }
  void resume(std::string_view learnt) override {
    in_array_ = !learnt.empty();
    walker_.emplace(request_, in_array_);
  }

  std::vector<Diagnostic> warnings() const override {
    if (!in_array_ || walker_->array_closed()) return {};
    return {{fmt::format("{} ends before its array is closed", name_), {}, "Was the file cut short?"}};
  }

 private:
  // An object that starts a line, with no comma, colon or bracket before it, cannot lie within another value.
  static size_t last_line_boundary(std::string_view bytes) {
    for (size_t line = bytes.rfind("\n{"); line != none; line = bytes.rfind("\n{", line - 1)) {
      const size_t before = bytes.find_last_not_of(" \t\r\n", line);
      if (before == none) break;
      if (!std::string_view(",:[").contains(bytes[before])) return line + 1;
    }
    return none;
  }

  // Ends the frame where the last record starts, with its indentation: that one may yet be incomplete. In a pause
  // it goes on past that record if it is whole.
  size_t walk(std::string_view bytes, More more) {
    const char* end = bytes.data() + bytes.size();
    size_t boundary = 0;
    // At the end of a chunk a stray bracket would pass for one that opens an array of records.
    bool after_stray_bracket = false;
    for (const char* at = bytes.data(); (at = walker_->skip_between(at, end)) < end;) {
      const std::string_view before = bytes.substr(0, static_cast<size_t>(at - bytes.data()));
      if (!after_stray_bracket) boundary = before.find_last_not_of(" \t") + 1;
      const RecordWalker::Record record = walker_->read(at, bytes, nullptr);
      const bool is_whole = !record.cut_short || (more == More::paused && is_bad_line(record.text, end));
      if (!is_whole && more != More::none) return boundary;
      after_stray_bracket = record.text == "[";
      at += record.text.size();
      if (more == More::paused && !after_stray_bracket) boundary = static_cast<size_t>(at - bytes.data());
    }
    return more == More::none ? bytes.size() : boundary;
  }

  // Whether the record just read is the last line, which has ended, and no further line could mend it.
  bool is_bad_line(std::string_view record, const char* end) {
    const std::string_view rest(record.data(), end);
    return rest.find('\n') == rest.size() - 1 && walker_->failed_at() < end;
  }

  const DecodeRequest& request_;
  std::string name_;
  bool in_array_ = false;
  std::optional<RecordWalker> walker_;
};

class JsonLayout final : public RowLayout {
 public:
  const std::vector<std::string>* fixed_names() const override { return nullptr; }
  RecordFormat format() const override { return {"json"}; }

  void expand(std::string_view raw, Arena& arena, std::vector<Value>& values,
              std::vector<std::string_view>& names) const override {
    Expander& expander = Expander::own();
    expander.names_version = expander.kept.recall(raw, values, names);
    if (expander.names_version != 0) return;
    const FieldLists lists{values, names, arena};
    expander.objects.read(raw.data(), raw.data() + raw.size(), nullptr, &lists);
    expander.names_version = expander.objects.names_version();
  }

  uint64_t names_version() const override { return Expander::own().names_version; }
};

}  // namespace

std::unique_ptr<RowLayout> make_json_layout(std::string_view /*details*/) { return std::make_unique<JsonLayout>(); }

uint32_t json_layout() {
  static const uint32_t id = intern_layout("json", [] { return std::make_unique<JsonLayout>(); });
  return id;
}

std::unique_ptr<DocumentDecoder> json_documents(const DecodeRequest& request) {
  return std::make_unique<JsonChunkDecoder>(request, false);
}

std::unique_ptr<FileDecoder> open_json(const FormatOptions& /*options*/, const DecodeRequest& request,
                                       const std::string& file_name) {
  return std::make_unique<JsonFileDecoder>(request, file_name);
}

}  // namespace penstock
