// Builds a document from the YAML parser's events.

#include <fmt/format.h>
#include <yaml-cpp/anchor.h>
#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/parser.h>

#include <algorithm>
#include <map>
#include <sstream>
#include <utility>

#include "base/text.h"
#include "base/units.h"
#include "data/json_text.h"
#include "flow/document.h"

namespace penstock::flow {
namespace {

class TreeBuilder final : public YAML::EventHandler {
 public:
  TreeBuilder(std::shared_ptr<const SourceText> source, const Limits& limits)
      : source_(std::move(source)), limits_(limits) {}

  Item take_root() { return std::move(root_); }
  Location at(const YAML::Mark& mark) const {
    return {source_, std::min(static_cast<size_t>(std::max(mark.pos, 0)), source_->text.size()), 1};
  }

  void OnDocumentStart(const YAML::Mark& mark) override {
    if (std::exchange(started_, true)) {
      throw Error::authoring("A flow file holds one YAML document", at(mark), "Move this one to a file of its own.");
    }
  }
  void OnDocumentEnd() override {}
  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    add({{.text = {.where = at(mark)}}, 1, 0, anchor});
  }
  void OnScalar(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                const std::string& value) override {
    add({Item::scalar({.value = value, .where = scalar_place(mark, value), .is_quoted = tag != "?"}), 1 + value.size(),
         0, anchor});
  }
  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    const auto found = anchored_.find(anchor);
    if (found == anchored_.end()) throw Error::authoring("This alias refers to something that holds it", at(mark));
    charge(found->second.size, at(mark));
    require_depth(open_.size() + found->second.depth, at(mark));
    add({found->second.item, found->second.size, found->second.depth, YAML::NullAnchor});
  }
  void OnSequenceStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value /*style*/) override {
    open(Item::Kind::list, mark, anchor);
  }
  void OnMapStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value /*style*/) override {
    open(Item::Kind::map, mark, anchor);
  }
  void OnSequenceEnd() override { close(); }
  void OnMapEnd() override { close(); }

 private:
  struct Subtree {
    Item item;
    size_t size = 0;
    size_t depth = 0;
    YAML::anchor_t anchor = YAML::NullAnchor;
  };

  // The value's own bytes where they stand unchanged, else the rest of its first line.
  Location scalar_place(const YAML::Mark& mark, const std::string& value) const {
    const std::string_view text = source_->text;
    size_t start = at(mark).offset;
    const std::string_view first = text.substr(start, 1);
    if (first == "\"" || first == "'") ++start;
    if ((first == "|" || first == ">") && !value.empty()) start = std::min(text.find('\n', start), text.size() - 1) + 1;
    if (text.substr(start).starts_with(value)) return {source_, start, value.size()};
    while (start < text.size() && text[start] == ' ') ++start;
    const std::string_view near = text.substr(start, 2 * value.size() + 2);
    return {source_, start, std::min(near.find('\n'), near.size())};
  }

  void require_depth(size_t depth, const Location& where) const {
    if (depth <= limits_.max_depth) return;
    throw Error::authoring(fmt::format("The flow is nested more than {} levels deep (max_depth)", limits_.max_depth),
                           where);
  }

  void charge(size_t size, const Location& where) {
    copied_ += size;
    if (copied_ <= limits_.max_source_size) return;
    throw Error::authoring(fmt::format("The flow's aliases expand to more than {} (max_source_size)",
                                       format_size(limits_.max_source_size)),
                           where);
  }

  void open(Item::Kind kind, const YAML::Mark& mark, YAML::anchor_t anchor) {
    require_depth(open_.size() + 1, at(mark));
    open_.push_back({{.kind = kind, .text = {.where = at(mark)}}, 1, 1, anchor});
  }

  void close() {
    Subtree done = std::move(open_.back());
    open_.pop_back();
    if (done.item.kind == Item::Kind::map) pair_up(done.item);
    add(std::move(done));
  }

  static void pair_up(Item& map) {
    std::vector<Item> items = std::exchange(map.items, {});
    for (size_t i = 0; i + 1 < items.size(); i += 2) {
      Text key = items[i].as_scalar();
      // The parser places a missing value at whatever follows it.
      if (items[i + 1].kind == Item::Kind::null) items[i + 1].text.where = key.where;
      map.entries.push_back({std::move(key), std::move(items[i + 1])});
    }
    require_distinct_keys(map);
  }

  void add(Subtree tree) {
    // A copy costs a whole Item for each value, however short its text.
    constexpr size_t least_size = 16;
    tree.size = std::max(tree.size, least_size);
    if (tree.anchor != YAML::NullAnchor) {
      charge(tree.size, tree.item.text.where);
      anchored_[tree.anchor] = tree;
    }
    if (open_.empty()) {
      root_ = std::move(tree.item);
      return;
    }
    Subtree& parent = open_.back();
    parent.size += tree.size;
    parent.depth = std::max(parent.depth, tree.depth + 1);
    parent.item.items.push_back(std::move(tree.item));
  }

  std::shared_ptr<const SourceText> source_;
  const Limits& limits_;
  std::vector<Subtree> open_;
  std::map<YAML::anchor_t, Subtree> anchored_;
  size_t copied_ = 0;
  bool started_ = false;
  Item root_;
};

std::string likely_fix(const YAML::Exception& problem, const Location& where) {
  const std::string_view text = where.source->text;
  const std::string_view line = split(text.substr(text.substr(0, where.offset).rfind('\n') + 1, 1000), '\n').front();
  if (line.contains('\t')) return "Indent with spaces, not tabs.";
  if (problem.msg.contains("escape")) return "Put text with backslashes in single quotes.";
  if (line.contains("${")) return "Inside {...} or [...], put a parameter in quotes: \"${name}\".";
  return "Check the indentation and brackets, and quote text that holds ': ' or ' #' or starts with a symbol.";
}

}  // namespace

Item parse_yaml(const std::shared_ptr<const SourceText>& source, const Limits& limits) {
  if (!is_valid_utf8(source->text) || source->text.contains('\0')) {
    throw Error::authoring(fmt::format("{} is not UTF-8 text", source->name), {}, "Save it in that encoding.");
  }
  TreeBuilder builder(source, limits);
  try {
    std::istringstream stream(source->text);
    YAML::Parser parser(stream);
    while (parser.HandleNextDocument(builder)) {
    }
  } catch (const YAML::Exception& problem) {
    const Location where = builder.at(problem.mark);
    throw Error::authoring("This is not valid YAML: " + problem.msg, where, likely_fix(problem, where));
  }
  return builder.take_root();
}

}  // namespace penstock::flow
