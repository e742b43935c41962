#pragma once

#include <string>

#include "server/http/http.h"

namespace penstock::server {

// A file of the web app, or its page for any path that the app itself routes. With a `root`, the files come from that
// folder instead of from the program.
Response serve_web_app(const Request& request, const std::string& root);

}  // namespace penstock::server
