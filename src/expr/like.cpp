#include "expr/like.h"

#include <algorithm>

#include "expr/characters.h"

namespace penstock {

LikePattern::LikePattern(std::string_view pattern, Syntax syntax) : runs_(1) {
  while (!pattern.empty()) {
    std::string_view character = take_character(pattern);
    const bool escaped = character == syntax.escape && !pattern.empty();
    if (escaped) character = take_character(pattern);
    Run& run = runs_.back();
    if (!escaped && character == "%") {
      if (runs_.size() == 1 || run.characters > 0) runs_.emplace_back();
      continue;
    }
    ++run.characters;
    std::optional<Piece> one_of;
    if (!escaped && character == "_") one_of = Piece{.negated = true};
    if (!escaped && character == "[" && syntax.has_sets) {
      one_of = take_set(pattern);
      syntax.has_sets = one_of.has_value();  // With no `]` left, every `[` is plain.
    }
    if (one_of) {
      run.pieces.push_back(std::move(*one_of));
    } else if (run.pieces.empty() || run.pieces.back().text.empty()) {
      run.pieces.push_back({.text = std::string(character)});
    } else {
      run.pieces.back().text += character;
    }
  }
}

std::optional<LikePattern::Piece> LikePattern::take_set(std::string_view& pattern) {
  const size_t end = pattern.find(']');
  if (end == std::string_view::npos) return std::nullopt;
  std::string_view members = pattern.substr(0, end);
  pattern.remove_prefix(end + 1);
  Piece set{.negated = members.size() > 1 && members.front() == '^'};
  if (set.negated) members.remove_prefix(1);
  while (!members.empty()) {
    const char32_t low = code_point_of(take_character(members));
    const bool is_range = members.size() > 1 && members.front() == '-';
    if (is_range) members.remove_prefix(1);
    set.ranges.emplace_back(low, is_range ? code_point_of(take_character(members)) : low);
  }
  return set;
}

// Removes a match of `run` from the start of `text`. If there is none, `text` is left anywhere.
bool LikePattern::take_run(const Run& run, std::string_view& text) {
  for (const Piece& piece : run.pieces) {
    if (!piece.text.empty()) {
      if (!text.starts_with(piece.text)) return false;
      text.remove_prefix(piece.text.size());
      continue;
    }
    if (text.empty()) return false;
    const char32_t point = code_point_of(take_character(text));
    const auto holds = [&](const auto& range) { return point >= range.first && point <= range.second; };
    if (std::ranges::any_of(piece.ranges, holds) == piece.negated) return false;
  }
  return true;
}

// Removes all up to the end of the first match of `run`, and returns where that match starts; null if there is none.
const char* LikePattern::seek_run(const Run& run, std::string_view& text) {
  for (std::string_view from = text; !from.empty(); take_character(from)) {
    const size_t candidate = find_text(from, run.pieces.front().text);
    if (candidate == std::string_view::npos) break;
    text = from = from.substr(candidate);
    if (take_run(run, text)) return from.data();
  }
  return nullptr;
}

std::optional<size_t> LikePattern::match(std::string_view text) const {
  std::string_view rest = text;
  if (!take_run(runs_.front(), rest)) return std::nullopt;
  if (runs_.size() == 1) return rest.empty() ? std::optional<size_t>(0) : std::nullopt;

  // Each run has a fixed length, so its earliest match leaves the most for those after it.
  const char* start = runs_.front().characters > 0 ? text.data() : nullptr;
  for (size_t i = 1; i + 1 < runs_.size(); ++i) {
    const char* found = seek_run(runs_[i], rest);
    if (found == nullptr) return std::nullopt;
    if (start == nullptr) start = found;
  }
  const Run& last = runs_.back();
  if (last.characters > 0) {
    std::string_view before = rest;
    for (size_t i = 0; i < last.characters && !before.empty(); ++i) take_last_character(before);
    rest.remove_prefix(before.size());
    if (start == nullptr) start = rest.data();
    if (!take_run(last, rest)) return std::nullopt;
  }
  return start == nullptr ? 0 : static_cast<size_t>(start - text.data());
}

}  // namespace penstock
