#include "operators/match/automaton.h"

#include <fmt/format.h>

#include <ranges>
#include <utility>

namespace penstock {
namespace {

using Pattern = Match::Pattern;

// Thompson's construction, from the end of the pattern backward. Vertex 0 is the start, and vertex 1 the end.
class PatternGraph {
 public:
  struct Vertex {
    bool takes_row = false;
    std::optional<size_t> variable;
    std::vector<uint32_t> next;
  };
  static constexpr uint32_t end = 1;

  explicit PatternGraph(const Pattern& pattern) : vertices_(2) {
    const uint32_t first = build(pattern, end);
    vertices_[Automaton::start].next = {first};
  }

  const std::vector<Vertex>& vertices() const { return vertices_; }

 private:
  uint32_t add(Vertex vertex) {
    vertices_.push_back(std::move(vertex));
    return static_cast<uint32_t>(vertices_.size() - 1);
  }

  // The vertex from which `pattern` leads to `then`.
  uint32_t build(const Pattern& pattern, uint32_t then) {
    if (++parts_ > Automaton::max_size) {
      throw Error::authoring(
          fmt::format("The pattern has over {} parts once its repeats are written out", Automaton::max_size), {},
          "Use smaller counts, or + and * instead.");
    }
    switch (pattern.kind) {
      case Pattern::Kind::variable: return add({true, pattern.variable, {then}});
      case Pattern::Kind::any_row: return add({true, std::nullopt, {then}});
      case Pattern::Kind::repeat: return build_repeat(pattern, then);
      case Pattern::Kind::sequence:
        for (const Pattern& part : std::views::reverse(pattern.parts)) then = build(part, then);
        return then;
      case Pattern::Kind::either: break;
    }
    Vertex fork;
    for (const Pattern& part : pattern.parts) fork.next.push_back(build(part, then));
    return add(std::move(fork));
  }

  uint32_t build_repeat(const Pattern& repeat, uint32_t then) {
    const Pattern& part = repeat.parts.front();
    uint32_t first = then;
    uint32_t required = repeat.min;
    if (repeat.max) {
      for (uint32_t i = repeat.min; i < *repeat.max; ++i) first = add({.next = {build(part, first), then}});
    } else {
      const uint32_t loop = add({});
      const uint32_t body = build(part, loop);
      vertices_[loop].next = {body, then};
      // The loop's body serves as the last required repeat.
      first = required > 0 ? body : loop;
      required -= required > 0 ? 1 : 0;
    }
    for (uint32_t i = 0; i < required; ++i) first = build(part, first);
    return first;
  }

  std::vector<Vertex> vertices_;
  size_t parts_ = 0;
};

}  // namespace

Automaton::Automaton(const Match::Pattern& pattern) {
  const PatternGraph graph(pattern);
  const std::vector<PatternGraph::Vertex>& vertices = graph.vertices();
  states_.resize(vertices.size());
  for (size_t from = 0; from < vertices.size(); ++from) {
    if (from != start && !vertices[from].takes_row) continue;
    State& state = states_[from];
    state.variable = vertices[from].variable;
    // Depth first along the empty moves, which meets the successors in order of preference.
    std::vector<bool> seen(vertices.size());
    for (std::vector<uint32_t> pending = vertices[from].next; !pending.empty();) {
      const uint32_t vertex = pending.back();
      pending.pop_back();
      if (seen[vertex]) continue;
      seen[vertex] = true;
      state.accepts |= vertex == PatternGraph::end;
      if (vertices[vertex].takes_row) {
        state.next.push_back(vertex);
      } else {
        pending.append_range(std::views::reverse(vertices[vertex].next));
      }
    }
  }
}

}  // namespace penstock
