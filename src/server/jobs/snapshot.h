#pragma once

#include <string>

#include "server/drafts/drafts.h"

namespace penstock::server {

// What a job keeps of its draft when it is started. The workspace's resources and allowed folders are no part of it:
// each worker gets them as they then are, so that a new password or a withdrawn folder takes effect.
struct Snapshot {
  static Snapshot of(Server& server, const Draft& draft);

  Json bundle(Server& server, const Workspace& workspace, const std::string& draft_text) const;
  // Other than in where its tiles lie.
  bool differs_from(Server& server, const Draft& current) const;

  std::string draft;
  std::string sealed_parameters;
  std::string digest;  // Of the text without its layout, and the parameters that are no secret.
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Snapshot, draft, sealed_parameters, digest)

}  // namespace penstock::server
