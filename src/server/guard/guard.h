#pragma once

#include <array>
#include <utility>

#include "flow/datasets.h"
#include "server/guard/bundle.h"
#include "server/guard/sensitive.h"

namespace penstock::server {

inline constexpr std::array<std::pair<std::string_view, flow::Role>, 3> stage_sections = {
    {{"inputs", flow::Role::input}, {"steps", flow::Role::step}, {"outputs", flow::Role::output}}};

// Reads a bundle's flow once: gives its stages the workspace's resources and secrets, and holds them to the rules.
class Guard : private flow::Host {
 public:
  struct Stage {
    flow::Role role;
    flow::Item options;
  };

  Guard(const Contents& contents, FileSystem& files, BundleOptions options = {})
      : contents_(contents), files_(files), options_(std::move(options)), filler_(contents.values) {}

  flow::Flow open();

  // These two take a flow that is unfinished or has errors elsewhere, and run nothing of it.
  // One stage's complete options. `flow` is given what is needed to make sense of them.
  Stage open_stage(std::string_view name, flow::Flow& flow);
  // The parameters, with where the sensitive ones are sent. Throws if their declarations cannot be read.
  const std::vector<ParameterFiller::Declared>& survey();

 private:
  using Connections = std::vector<flow::Named<flow::Connection>>;

  std::vector<flow::Parameter> parameters(const flow::Item& declarations) override;
  void prepare(flow::Item& document, flow::Flow& flow) override;
  flow::Item complete(const flow::StageSpec& stage, flow::Item options, const Connections& connections,
                      flow::Flow& flow) override;

  void settle(flow::Flow& flow) const;
  flow::Item outline(flow::Flow& flow);
  void add_shared_options(flow::Item& stage, flow::Role role, const Connections& connections, flow::Flow& flow) const;
  flow::Connection choose_connection(const flow::Item& named, const flow::Item& stage, const Connections& own) const;
  const Resource* find_usable(std::string_view kind, const flow::Item& named) const;
  [[noreturn]] void refuse_unknown(std::string_view kind, const flow::Text& name,
                                   std::vector<std::string> others = {}) const;

  const Contents& contents_;
  FileSystem& files_;
  BundleOptions options_;
  ParameterFiller filler_;
};

}  // namespace penstock::server
