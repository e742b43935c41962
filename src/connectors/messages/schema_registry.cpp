#include "connectors/messages/schema_registry.h"

#include <absl/strings/strip.h>
#include <fmt/format.h>

#include <utility>

#include "base/limits.h"
#include "data/json_text.h"
#include "data/nested.h"
#include "formats/avro/schema.h"

namespace penstock {
namespace {

using avro::member;

constexpr Duration miss_lifetime = 5 * one_second;
constexpr size_t max_misses = 10'000;
constexpr size_t max_references = 1000;

std::string as_json(std::string_view text) {
  Buffer json;
  append_json(json, Value::text(Buffer(text).view()));
  return std::string(json.view());
}

std::string base_of(const RegistryConfig& config) {
  std::string base(absl::StripSuffix(config.url, "/"));
  constexpr std::string_view cloudera_root = "/schemaregistry";
  if (config.api == RegistryApi::cloudera && !base.ends_with(cloudera_root)) base += cloudera_root;
  return base;
}

// A wrong URL gives a 404 too, which must not pass for an unknown schema and reject every message.
bool says_no_such_schema(Value body) {
  const Value confluent = member(body, "error_code");
  return (confluent.type() == Type::integer && confluent.as_integer() / 100 == 404) ||
         member(body, "responseCode").type() == Type::integer;
}

}  // namespace

SchemaRegistry::SchemaRegistry(const RegistryConfig& config, const Surroundings& surroundings)
    : is_confluent_(config.api == RegistryApi::confluent),
      url_(base_of(config)),
      name_("schema registry at " + config.url),
      http_(config.http, "the " + name_),
      outage_(surroundings, "The " + name_) {}

SchemaRegistry::Found SchemaRegistry::by_id(const SchemaId& id) {
  const std::scoped_lock lock(mutex_);
  const std::string key = id.describe();
  if (const auto known = known_.find(key); known != known_.end()) return known->second;
  if (const auto miss = misses_.find(key); miss != misses_.end() && monotonic_ticks() < miss->second.until) {
    return std::unexpected(miss->second.reason);
  }
  Found found = fetch(id);
  if (found) return known_[key] = *std::move(found);
  if (misses_.size() == max_misses) misses_.clear();
  misses_[key] = {found.error(), monotonic_ticks() + miss_lifetime};
  return found;
}

std::optional<RegisteredSchema> SchemaRegistry::by_subject(const std::string& subject,
                                                           std::optional<uint64_t> version) {
  const std::scoped_lock lock(mutex_);
  const std::optional<Found> found = fetch(version_path(subject, version));
  if (!found) return std::nullopt;
  if (!*found) throw Error::failure(fmt::format("Cannot use the subject '{}': {}", subject, found->error()));
  return **found;
}

RegisteredSchema SchemaRegistry::require(const std::string& subject, std::optional<uint64_t> version) {
  if (std::optional<RegisteredSchema> found = by_subject(subject, version)) return *std::move(found);
  throw Error::failure(fmt::format("The {} has no {}subject '{}'", name_,
                                   version ? fmt::format("version {} of the ", *version) : "", subject),
                       "Register the schema, or set 'subject' to the name that it has.");
}

SchemaRegistry::Found SchemaRegistry::add(const std::string& subject, const std::string& json) {
  const std::scoped_lock lock(mutex_);
  return is_confluent_ ? add_to_confluent(subject, json) : add_to_cloudera(subject, json);
}

std::vector<std::string> SchemaRegistry::subjects() {
  const std::scoped_lock lock(mutex_);
  const Value body = ask(is_confluent_ ? "/subjects" : "/schemas").body;
  const Value list = is_confluent_ ? body : member(body, "entities");
  if (list.type() != Type::array) refuse_answer("the list of schemas is missing");
  std::vector<std::string> names;
  for (const Value entry : elements_of(list)) {
    names.push_back(text_in(is_confluent_ ? entry : member(member(entry, "schemaMetadata"), "name")));
  }
  return names;
}

SchemaRegistry::Answer SchemaRegistry::ask(const std::string& path, const std::string& body) {
  const std::string type = is_confluent_ ? "application/vnd.schemaregistry.v1+json" : "application/json";
  HttpRequest request{body.empty() ? "GET" : "POST", url_ + path, {"Accept: " + type + ", */*;q=0.5"}, body};
  if (!body.empty()) request.headers.push_back("Content-Type: " + type);
  std::expected<HttpResponse, std::string> response;
  while (!(response = http_.send(request))) outage_.wait(response.error());
  outage_.end();

  if (response->status == 401 || response->status == 403) {
    throw Error::failure(
        fmt::format("The {} refuses to {} schemas (HTTP status {})", name_, body.empty() ? "give" : "take",
                    response->status),
        "Check the registry's 'user' and 'password', 'token' or 'kerberos', and what that account may do.");
  }
  arena_.reset();
  const Answer answer{response->status,
                      is_valid_utf8(response->body) ? parse_json(response->body, arena_, Limits().max_depth) : Value()};
  const bool is_understood = answer.is_found() ? answer.status / 100 == 2 || (answer.is_refused() && !body.empty())
                                               : says_no_such_schema(answer.body);
  if (!is_understood) refuse_answer(fmt::format("it has the HTTP status {}", answer.status));
  return answer;
}

SchemaRegistry::Found SchemaRegistry::fetch(const SchemaId& id) {
  std::optional<Found> found;
  if (id.number < 0 || id.metadata < 0 || id.version.value_or(1) < 1) {
    // No registry gives out such numbers, and some take them for a malformed request.
  } else if (!id.guid.empty()) {
    found = fetch("/schemas/guids/" + id.guid);
  } else if (!id.version) {
    found = fetch(fmt::format("/schemas/{}/{}", is_confluent_ ? "ids" : "versionsById", id.number));
  } else if (const Answer named = ask(fmt::format("/schemasById/{}", id.metadata)); named.is_found()) {
    found = fetch(version_path(text_in(member(member(named.body, "schemaMetadata"), "name")), *id.version));
  }
  return found.value_or(std::unexpected(fmt::format("the registry does not have {}", id.describe())));
}

std::optional<SchemaRegistry::Found> SchemaRegistry::fetch(const std::string& path) {
  const Answer answer = ask(path);
  if (!answer.is_found()) return std::nullopt;
  if (const Value type = member(answer.body, "schemaType"); type.is_textual() && type.bytes() != "AVRO") {
    return std::unexpected(fmt::format("its schema is not Avro but {:?}", type.bytes().substr(0, 20)));
  }
  RegisteredSchema schema{text_in(member(answer.body, is_confluent_ ? "schema" : "schemaText"))};
  // Confluent leaves out the id that it was asked for.
  if (const Value id = member(answer.body, "id"); !id.is_null()) schema.id.number = integer_in(id);
  if (!is_confluent_) {
    schema.id.metadata = integer_in(member(answer.body, "schemaMetadataId"));
    schema.id.version = static_cast<int32_t>(integer_in(member(answer.body, "version")));
  }
  std::set<std::string> paths;
  std::vector<std::string> others;
  fetch_references(answer.body, paths, others);
  if (!others.empty()) schema.json = avro::schema_with_types(schema.json, others);
  return schema;
}

void SchemaRegistry::fetch_references(Value body, std::set<std::string>& paths, std::vector<std::string>& schemas) {
  const OwnedValue references(member(body, "references"));
  if (references.get().type() != Type::array) return;
  for (const Value reference : elements_of(references.get())) {
    const std::string path =
        version_path(text_in(member(reference, "subject")), integer_in(member(reference, "version")));
    // One that is left out shows as a type that is not defined.
    if (paths.size() == max_references || !paths.insert(path).second) continue;
    const Answer answer = ask(path);
    if (!answer.is_found()) continue;
    std::string schema = text_in(member(answer.body, "schema"));
    fetch_references(answer.body, paths, schemas);
    schemas.push_back(std::move(schema));
  }
}

std::string SchemaRegistry::version_path(const std::string& subject, std::optional<uint64_t> version) const {
  return fmt::format("/{}/{}/versions/{}", is_confluent_ ? "subjects" : "schemas", escape_for_url(subject),
                     version ? std::to_string(*version) : "latest");
}

SchemaRegistry::Found SchemaRegistry::add_to_confluent(const std::string& subject, const std::string& json) {
  const std::string path = "/subjects/" + escape_for_url(subject);
  const std::string body = fmt::format(R"({{"schema":{}}})", as_json(json));
  // Looking first serves an account that may only read.
  Answer answer = ask(path, body);
  if (!answer.is_found()) answer = ask(path + "/versions", body);
  if (answer.is_refused()) return std::unexpected(refusal(answer));
  return RegisteredSchema{json, {integer_in(member(answer.body, "id"))}};
}

SchemaRegistry::Found SchemaRegistry::add_to_cloudera(const std::string& subject, const std::string& json) {
  const std::string path = "/schemas/" + escape_for_url(subject);
  const std::optional<Found> latest = fetch(version_path(subject, std::nullopt));
  if (latest && *latest && (*latest)->json == json) return *latest;
  // This is refused if another client has just done the same, which is as good.
  if (!ask(path).is_found()) {
    ask("/schemas",
        fmt::format(R"({{"type":"avro","schemaGroup":"Kafka","name":{},"compatibility":"BACKWARD","evolve":true}})",
                    as_json(subject)));
  }
  const Answer answer = ask(path + "/versions", fmt::format(R"({{"schemaText":{},"description":""}})", as_json(json)));
  if (answer.is_refused()) return std::unexpected(refusal(answer));
  const std::optional<Found> added = fetch(version_path(subject, integer_in(answer.body)));
  if (!added) refuse_answer("a version that was just added is missing");
  return *added;
}

std::string SchemaRegistry::refusal(const Answer& answer) const {
  const Value message = member(answer.body, is_confluent_ ? "message" : "responseMessage");
  return fmt::format("the registry refuses the schema: {:?}",
                     message.is_textual() ? message.bytes().substr(0, 300) : "it gives no reason");
}

int64_t SchemaRegistry::integer_in(Value value) const {
  if (value.type() != Type::integer) refuse_answer("a number is missing");
  return value.as_integer();
}

std::string SchemaRegistry::text_in(Value value) const {
  if (!value.is_textual()) refuse_answer("a schema or its name is missing");
  return std::string(value.bytes());
}

void SchemaRegistry::refuse_answer(const std::string& what) const {
  throw Error::failure(fmt::format("Cannot understand an answer of the {}: {}", name_, what),
                       is_confluent_ ? "Check its URL. If it is Cloudera's or Hortonworks', set 'api: cloudera'."
                                     : "Check its URL, which usually ends in /api/v1.");
}

}  // namespace penstock
