#pragma once

#include <string>
#include <string_view>

#include "server/call.h"

// Who may call what. Each check throws an ApiError.
namespace penstock::server {

// Cookies ignore ports, so each server on a machine has a name of its own for its cookie.
std::string session_cookie_name(const Server& server);

// By a bearer token, or else the session's cookie.
Caller authenticate(Server& server, const Request& request);
// Refuses what a browser sends on behalf of another site's page.
void require_own_origin(const Request& request);
Role role_in(Server& server, const Caller& caller, std::string_view workspace);
// `needed` is an operation's x-role. Fills in the call's workspace and role.
void authorise(Call& call, std::string_view needed);

}  // namespace penstock::server
