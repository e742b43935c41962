// The worker of a test session: it answers each message with one, and tends its stages between them.

#include <array>

#include "base/interrupt.h"
#include "server/api_error.h"
#include "server/sessions/session.h"
#include "server/sessions/sessions.h"
#include "server/worker/tasks.h"

namespace penstock::server {
namespace {

Json answer(Session& session, const Json& order) {
  if (order.contains("bundle")) session.apply(order["bundle"]);
  if (order.contains("switch")) {
    const Json& change = order["switch"];
    session.switch_stages(
        change.contains("stages") ? std::optional(change["stages"].get<std::vector<std::string>>()) : std::nullopt,
        change["running"]);
  }
  if (order.contains("empty")) session.empty_queue(order["empty"]["from"], order["empty"]["to"]);
  session.tend();
  if (!order.contains("list")) return session.status();
  const Json& query = order["list"];
  return session.list_queue(query["from"], query["to"], query["offset"], query["limit"], query["reveal"]);
}

}  // namespace

void run_session(const Json& request, Channel& server) {
  Session session(request["bundle"], request["folder"]);
  server.send(session.status());
  while (!stop_requested() && !server.is_closed()) {
    wait_for_readable(std::array{server.descriptor(), session.descriptor()}, one_second / 4);
    session.tend();
    while (const std::optional<Json> order = server.receive(0)) {
      try {
        server.send(answer(session, *order));
      } catch (const ApiError& error) {
        server.send({{thrown_key, {{"status", error.status()}, {"message", error.what()}, {"hint", error.hint()}}}});
      }
    }
  }
}

}  // namespace penstock::server
