// Choosing, registering and growing the schema of an output, and framing its datums.

#include <fmt/format.h>

#include <expected>
#include <map>
#include <mutex>
#include <utility>

#include "base/units.h"
#include "connectors/messages/message.h"
#include "connectors/messages/schema_registry.h"
#include "connectors/messages/value_encoder.h"
#include "formats/avro/avro.h"
#include "formats/avro/container.h"
#include "formats/avro/datum_writer.h"
#include "formats/avro/derived_schema.h"
#include "formats/documents.h"

namespace penstock {
namespace {

using avro::DatumWriter;
using avro::DerivedSchema;

// A container of one block is never searched for its marker, so this need not be random.
constexpr std::string_view container_marker = "Penstock.message";
static_assert(container_marker.size() == avro::marker_size);
// Rows whose field names never repeat must not flood the registry.
constexpr size_t max_versions_offered = 200;

// A schema, and what goes before each datum that is written with it.
struct Version {
  Version(const RegisteredSchema& source, Framing framing)
      : json(source.json), schema(json), is_unsized(is_sent_unsized(json, framing)) {
    if (has_schema_id(framing)) prefix.append(write_schema_id(source.id, framing));
    if (framing == Framing::container) avro::put_container_header(prefix, json, Compression::none, container_marker);
  }

  std::string json;
  avro::Schema schema;
  bool is_unsized;
  Buffer prefix;
};
using VersionPtr = std::shared_ptr<const Version>;

class AvroValues final : public ValueFormat {
 public:
  AvroValues(const PayloadFormat& format, const Surroundings& surroundings) : format_(format) {
    if (format.registry) registry_.emplace(*format.registry, surroundings);
    const std::optional<RegisteredSchema> chosen = choose_schema();
    if (!chosen) {
      derived_.emplace();
      return;
    }
    check_avro_schema(chosen->json);
    current_ = std::make_shared<const Version>(*chosen, format.framing);
    if (format.schema.empty() && !format.version && has_schema_id(format.framing)) {
      derived_ = DerivedSchema::from_json(chosen->json);
    }
  }

  std::unique_ptr<ValueEncoder> make_encoder(const RowShape& shape) override;

  const PayloadFormat& format() const { return format_; }
  // Null until a derived schema has seen a row.
  VersionPtr current() {
    const std::scoped_lock lock(mutex_);
    return current_;
  }

  // The version that comes nearest to fitting the row, or the reason to reject it.
  std::expected<VersionPtr, std::string> grow(const Header& header, std::span<const Value> values) {
    const std::scoped_lock lock(mutex_);
    // With no registry, nothing has to agree with earlier messages.
    DerivedSchema wider = registry_ ? derived_.value_or(DerivedSchema()) : DerivedSchema();
    if (!wider.widen(header.names(), values)) {
      return std::unexpected(
          fmt::format("its Avro schema would have over {} fields", format_count(DerivedSchema::max_parts)));
    }
    const std::string json = wider.json();
    if (current_ && json == derived_json_) return current_;
    try {
      check_avro_schema(json);
    } catch (const Error& error) {
      return std::unexpected(reason_from(error));
    }
    const SchemaRegistry::Found accepted = registry_ ? offer(*registry_, json) : RegisteredSchema{json};
    if (!accepted) return std::unexpected(accepted.error());
    derived_ = std::move(wider);
    derived_json_ = json;
    return current_ = std::make_shared<const Version>(*accepted, format_.framing);
  }

 private:
  // None if the rows are to say.
  std::optional<RegisteredSchema> choose_schema() {
    if (!registry_) return format_.schema.empty() ? std::nullopt : std::optional(RegisteredSchema{format_.schema});
    if (format_.schema.empty()) {
      // Readers of bare datums could not tell when a schema has grown.
      const bool may_derive = !format_.version && has_schema_id(format_.framing);
      return may_derive ? registry_->by_subject(format_.subject, std::nullopt)
                        : registry_->require(format_.subject, format_.version);
    }
    const SchemaRegistry::Found added = registry_->add(format_.subject, format_.schema);
    if (added) return *added;
    throw Error::failure(fmt::format("Cannot add to the subject '{}': {}", format_.subject, added.error()),
                         "Make 'schema' compatible with its earlier versions, or set another 'subject'.");
  }

  SchemaRegistry::Found offer(SchemaRegistry& registry, const std::string& json) {
    if (const auto known = offered_.find(json); known != offered_.end()) return known->second;
    if (offered_.size() == max_versions_offered) {
      return std::unexpected(fmt::format("the rows have changed their Avro schema {} times; set the output's 'schema'",
                                         max_versions_offered));
    }
    return offered_[json] = registry.add(format_.subject, json);
  }

  const PayloadFormat& format_;
  std::optional<SchemaRegistry> registry_;
  std::mutex mutex_;
  VersionPtr current_;
  std::optional<DerivedSchema> derived_;
  std::string derived_json_;
  std::map<std::string, SchemaRegistry::Found> offered_;
};

class AvroEncoder final : public ValueEncoder {
 public:
  AvroEncoder(AvroValues& shared, const RowShape& shape, bool derives)
      : shared_(shared), assembler_(shape), derives_(derives) {
    use(shared.current());
  }

  std::string encode(const Batch& batch, Row row, Buffer& value, Buffer& headers) override {
    const std::span<const Value> values = assembler_.assemble(batch, row);
    if (!write(values)) [[unlikely]] {
      if (derives_) {
        const std::expected<VersionPtr, std::string> grown = shared_.grow(*assembler_.header(), values);
        if (!grown) return grown.error();
        use(*grown);
      }
      if (!derives_ || !write(values)) return writer_->problem();
    }
    frame(value, headers);
    return {};
  }

 private:
  void use(VersionPtr version) {
    if (version == version_) return;
    writer_ = std::make_unique<DatumWriter>(version->schema,
                                            derives_ ? DatumWriter::Fit::natural : DatumWriter::Fit::converted);
    version_ = std::move(version);
  }

  bool write(std::span<const Value> values) {
    datum_.clear();
    return writer_ && writer_->write(assembler_.header(), values, datum_);
  }

  void frame(Buffer& value, Buffer& headers) const {
    const PayloadFormat& format = shared_.format();
    const std::string_view prefix = version_->prefix.view();
    format.id_in_header ? append_header(headers, {schema_id_header(format.framing), prefix}) : value.append(prefix);
    if (format.framing == Framing::container) {
      put_zigzag(value, 1);
      avro::put_sized(value, datum_.view());
      return value.append(container_marker);
    }
    int64_t size = 0;
    const char* start = version_->is_unsized ? read_zigzag(datum_.data(), size) : datum_.data();
    value.append({start, datum_.data() + datum_.size()});
  }

  AvroValues& shared_;
  RowAssembler assembler_;
  bool derives_;
  VersionPtr version_;
  std::unique_ptr<DatumWriter> writer_;
  Buffer datum_;
};

std::unique_ptr<ValueEncoder> AvroValues::make_encoder(const RowShape& shape) {
  std::unique_lock lock(mutex_);
  const bool derives = derived_.has_value();
  lock.unlock();
  return std::make_unique<AvroEncoder>(*this, shape, derives);
}

}  // namespace

std::unique_ptr<ValueFormat> avro_values(const PayloadFormat& format, const Surroundings& surroundings) {
  return std::make_unique<AvroValues>(format, surroundings);
}

}  // namespace penstock
