#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "flow/flow.h"

namespace penstock::server::preview {

// Which stage reads which, as a flow's document says. Unlike a Flow, it also knows that of stages with errors.
class Outline {
 public:
  using Index = size_t;
  using Indexes = std::set<Index>;

  struct Stage {
    std::string name;
    flow::Role role = flow::Role::step;
    flow::Item options;
    std::string type;
    std::set<std::string> places;  // What an input reads, each ending in a slash.
    Indexes sources;               // Those that it reads or watches.
    bool is_loose = false;         // It should read a stage, and names none or one that does not exist.
    bool is_read = false;
  };

  Outline() = default;
  // Its parameters have been filled in.
  explicit Outline(const flow::Item& document);

  // From an input's complete options, whose relative paths start at `folder`.
  void note_places(const std::string& input, const flow::Item& options, const std::string& folder);

  const std::vector<Stage>& stages() const { return stages_; }
  // Takes `stage` or `stage.output`. Throws an authoring Error if there is none.
  Index index_of(const std::string& name) const;
  Indexes with_ancestors(const Indexes& last) const;

  // The stages whose rows hold what some mask is there to hide: those before it, and all that they reach without
  // passing it. If `is_wary`, a mask that is not connected to an input counts as following every input.
  Indexes ahead_of_masks(bool is_wary) const;
  bool follows_mask(Index stage) const;

 private:
  std::optional<Index> find(const std::string& name) const;
  void connect(Stage& stage);
  void connect_general_watchers();
  Indexes carried_to(Index stage) const;
  Indexes inputs_before(Index mask, bool is_wary) const;

  std::vector<Stage> stages_;
  std::map<std::string, Index> by_name_;
};

}  // namespace penstock::server::preview
