#pragma once

#include <expected>
#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "base/arena.h"
#include "connectors/http/http_client.h"
#include "connectors/messages/schema_id.h"
#include "data/value.h"
#include "runtime/outage.h"

namespace penstock {

struct RegisteredSchema {
  std::string json;
  SchemaId id;
};

// Speaks Confluent's API or Cloudera's. Any thread may call it. Calls wait while the registry is out of reach, and
// throw if it will not serve this client or is no registry.
class SchemaRegistry {
 public:
  // Instead of a schema: why there is none, as the end of a sentence.
  using Found = std::expected<RegisteredSchema, std::string>;

  SchemaRegistry(const RegistryConfig& config, const Surroundings& surroundings);

  // Remembers what it finds for good, and what it does not for a few seconds.
  Found by_id(const SchemaId& id);
  // None if the subject, or that version of it, does not exist. Throws if it is not Avro.
  std::optional<RegisteredSchema> by_subject(const std::string& subject, std::optional<uint64_t> version);
  // The same, but throws instead of giving none.
  RegisteredSchema require(const std::string& subject, std::optional<uint64_t> version);
  // Makes the schema a version of the subject, unless it is one. The registry may refuse it as incompatible.
  Found add(const std::string& subject, const std::string& json);
  // The names of all the subjects, in no order.
  std::vector<std::string> subjects();

 private:
  struct Answer {
    long status = 0;
    Value body;  // Valid until the next request.

    bool is_found() const { return status != 404; }
    bool is_refused() const { return status == 400 || status == 409 || status == 422; }
  };
  struct Miss {
    std::string reason;
    Duration until = 0;
  };

  // A POST if there is a body.
  Answer ask(const std::string& path, const std::string& body = {});
  Found fetch(const SchemaId& id);
  // Adds the schemas that an answer's refers to, each after those that it refers to in turn.
  void fetch_references(Value body, std::set<std::string>& paths, std::vector<std::string>& schemas);
  // None if it is not found.
  std::optional<Found> fetch(const std::string& path);
  std::string version_path(const std::string& subject, std::optional<uint64_t> version) const;
  Found add_to_confluent(const std::string& subject, const std::string& json);
  Found add_to_cloudera(const std::string& subject, const std::string& json);
  std::string refusal(const Answer& answer) const;
  int64_t integer_in(Value value) const;
  std::string text_in(Value value) const;
  [[noreturn]] void refuse_answer(const std::string& what) const;

  bool is_confluent_;
  std::string url_;
  std::string name_;  // For people.
  std::mutex mutex_;
  HttpClient http_;
  Outage outage_;
  Arena arena_;
  std::map<std::string, RegisteredSchema> known_;
  std::map<std::string, Miss> misses_;
};

}  // namespace penstock
