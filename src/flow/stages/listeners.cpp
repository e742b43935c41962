// The inputs that others push messages to: `syslog` and `mqtt`.

#include <fmt/format.h>

#include <algorithm>
#include <ranges>
#include <utility>

#include "base/text.h"
#include "base/units.h"
#include "connectors/mqtt/mqtt_receiver.h"
#include "connectors/spool/sockets.h"
#include "connectors/syslog/syslog_receiver.h"
#include "expr/parsers.h"
#include "flow/stages/access.h"
#include "flow/stages/messages.h"
#include "flow/stages/stages.h"

namespace penstock::flow {
namespace {

enum class Protocol : uint8_t { both, udp, tcp };
enum class MqttVersion : uint8_t { automatic, five, three };

}  // namespace

template <>
inline constexpr Choices<Protocol> choices<Protocol> = {
    {"both", Protocol::both}, {"udp", Protocol::udp}, {"tcp", Protocol::tcp}};
template <>
inline constexpr Choices<MqttVersion> choices<MqttVersion> = {
    {"auto", MqttVersion::automatic}, {"5", MqttVersion::five}, {"3.1.1", MqttVersion::three}};

namespace {

struct Address {
  static constexpr std::string_view form_name = kinds::address;

  // `HOST`, `HOST:PORT`, or `[HOST]:PORT` for IPv6.
  static Address parse(const Text& text) {
    if (text.incomplete) return {};
    const std::string_view whole = text.value;
    if (whole.find_first_of("/@") != std::string_view::npos) {
      throw Error::authoring("Expected HOST or HOST:PORT", {}, "Leave out any scheme, user and path.");
    }
    const size_t colon = whole.rfind(':');
    const bool has_port = colon != std::string_view::npos && (whole.find(':') == colon || whole[colon - 1] == ']');
    std::string_view host = whole.substr(0, has_port ? colon : whole.size());
    if (host.starts_with('[') && host.ends_with(']')) host = host.substr(1, host.size() - 2);
    const uint64_t port = has_port ? parse_count(whole.substr(colon + 1)) : 0;
    if (has_port && (port == 0 || port > UINT16_MAX)) throw Error::authoring("A port is from 1 to 65535");
    return {std::string(host), static_cast<uint16_t>(port), text.where};
  }

  std::string host;
  uint16_t port = 0;
  Location where;
};

// What both have.
struct SpoolOptions {
  Size max_spool_size;

  template <class Input>
  static Options<Input> add_spool_options(Options<Input> options) {
    return options
        .add("max_spool_size", &SpoolOptions::max_spool_size, "How much may wait on disk while the job is held back.")
        .by_default("1GB");
  }

  uint64_t spool_size() const {
    if (max_spool_size.bytes == 0) throw Error::authoring("'max_spool_size' must be more than 0");
    return max_spool_size.bytes;
  }
};

struct SyslogInput : SpoolOptions, InputOptions {
  static constexpr uint16_t usual_port = 5514;

  Address listen;
  Protocol protocol{};
  Text time_zone;
  Size max_message_size;
  uint64_t max_connections = 0;

  static StageInfo info() {
    const auto read_url = [](const Text& rest, Item& options) { options.set({"listen"}, Item::scalar(rest)); };
    return {.role = Role::input,
            .name = "syslog",
            .description = "Listens for [syslog](connectors/syslog.md) messages, and takes them apart.",
            .example = "{listen: '0.0.0.0:5514', time_zone: Europe/Berlin}",
            .read_url = read_url,
            .title = "Syslog",
            .group = groups::streams};
  }
  static Options<SyslogInput> options() {
    Options<SyslogInput> options;
    options
        .add("listen", &SyslogInput::listen, "`ADDRESS:PORT`. The address `0.0.0.0` or `[::]` lets other machines in.")
        .by_default("127.0.0.1:5514")
        .add("protocol", &SyslogInput::protocol, "What to listen for.")
        .by_default("both")
        .add("time_zone", &SyslogInput::time_zone, "The zone of RFC 3164's times, instead of UTC.")
        .add("max_message_size", &SyslogInput::max_message_size, "A longer message is rejected, and its start kept.")
        .by_default("64KiB")
        .add("max_connections", &SyslogInput::max_connections, "Further senders over TCP wait for their turn.")
        .by_default("1000");
    return add_input_options(add_spool_options(std::move(options)));
  }

  void lower(Lowering& stage) const {
    const std::string address = listen.host.empty() || listen.host == "localhost" ? "127.0.0.1" : listen.host;
    if (!is_numeric_address(address)) {
      throw Error::authoring(fmt::format("'{}' is no IP address", address), listen.where,
                             "Write 127.0.0.1:PORT for this machine alone, or 0.0.0.0:PORT for all.");
    }
    if (max_connections == 0 || max_message_size.bytes == 0 ||
        max_message_size.bytes > stage.plan.limits.max_record_size) {
      throw Error::authoring("'max_connections' is at least 1, and 'max_message_size' from 1 to max_record_size");
    }
    const uint16_t port = listen.port == 0 ? usual_port : listen.port;
    const std::string place = "syslog://" + host_and_port(address, port);
    const SyslogConfig config{
        place,          address, port, protocol != Protocol::tcp, protocol != Protocol::udp, max_message_size.bytes,
        max_connections};
    const PayloadFormat lines{.kind = PayloadKind::text};
    stage.assembly.decodings[stage.spec.name.value].payload = lines;
    add_source(
        stage, make_spooled_source({"syslog", place, lines, spool_size()}, make_syslog_receiver(config)),
        {.place = place, .liveness = Liveness::live_in_order, .risk = risk(), .has_messages = true, .parse = [&] {
           parse(stage);
         }});
  }

  std::string risk() const {
    return fmt::format(
        "at most once until a message is in the spool, as syslog acknowledges nothing: what is sent while the job is "
        "down, or in the moment before a crash, is lost{}",
        protocol == Protocol::tcp ? "" : ", and so are datagrams that find the spool or the system's buffer full");
  }

  void parse(Lowering& stage) const {
    const RecordParser parser = located(time_zone.where, [&] { return make_syslog_parser(time_zone.value); });
    const ColumnId line = stage.rows.shape.front().column;
    const ColumnId text = *stage.plan.pull_field(line, {.name = "text", .may_be_missing = true});
    const ColumnId sender =
        *stage.plan.pull_field(line, {.name = "sender", .attribute = Attribute::key, .may_be_missing = true});
    stage.rows.shape.clear();
    FieldEditor editor(stage);
    const ColumnId parsed = editor.define("parsed", {call(parser.function, {column(text), event_time()}), "syslog"});
    editor.require(parsed);
    for (const std::string& name : parser.fields)
      editor.set({name}, editor.define(name, {call("$field", {column(parsed), text_constant(name)}), name}));
    editor.set({"sender"}, sender);
    editor.finish();
  }
};

void check_topic_filter(const Text& filter) {
  const std::vector<std::string_view> levels = split(filter.value, '/');
  const auto is_sound = [&](const std::string_view& level) {
    return level == "+" || (level == "#" && &level == &levels.back()) || level.find_first_of("+#") == level.npos;
  };
  if (!filter.value.empty() && filter.value.size() <= UINT16_MAX && std::ranges::all_of(levels, is_sound)) return;
  throw Error::authoring("This is no topic filter", filter.where,
                         "A + stands for one whole level, and a last # for all the rest, as in plant/+/sensors/#.");
}

struct MqttInput : SpoolOptions, MessageInputOptions {
  static constexpr uint16_t plain_port = 1883;
  static constexpr uint16_t tls_port = 8883;

  Address broker;
  std::vector<Text> topic;
  uint64_t qos = 0;
  bool retained = true;
  Text user;
  Text password;
  std::optional<bool> tls;
  Text ca_file;
  Text certificate_file;
  Text key_file;
  Text key_password;
  Text client_id;
  MqttVersion mqtt_version{};
  Period session_expiry;
  Period keep_alive;

  static StageInfo info() {
    const auto read_url = [](const Text& rest, Item& options) {
      const size_t slash = rest.value.find('/');
      if (slash == std::string::npos) {
        throw Error::authoring("This URL names no topic", {}, "Write mqtt://HOST:PORT/TOPIC.");
      }
      options.set({"broker"}, Item::scalar({rest.value.substr(0, slash), rest.where}));
      options.set({"topic"}, Item::scalar({rest.value.substr(slash + 1), rest.where}));
    };
    return {.role = Role::input,
            .name = "mqtt",
            .description = "Subscribes to topics of an [MQTT](connectors/mqtt.md) broker.",
            .example = "{broker: 'localhost:1883', topic: 'plant/+/temperature'}",
            .read_url = read_url,
            .title = "MQTT",
            .group = groups::streams};
  }
  static Options<MqttInput> options() {
    Options<MqttInput> options;
    options.add("broker", &MqttInput::broker, "`HOST:PORT`. The port is 1883 by default, or 8883 with TLS.")
        .required()
        .add("topic", &MqttInput::topic, "One or more filters, in which `+` stands for a level and `#` for the rest.")
        .required()
        .add("qos", &MqttInput::qos, "1 for at least once, or 0 for at most once.")
        .by_default("1")
        .add("retained", &MqttInput::retained, "Whether a new subscription starts with the retained messages.")
        .by_default("true")
        .add("user", &MqttInput::user, "Who signs in.")
        .add("password", &MqttInput::password, "The user's password.")
        .holds(kinds::secret)
        .add("tls", &MqttInput::tls,
             "Whether to encrypt. By default, on port 8883, with certificates, or with a password for another machine.")
        .add("ca_file", &MqttInput::ca_file, "Authorities to trust instead of the system's, as PEM.")
        .holds(kinds::path)
        .add("certificate_file", &MqttInput::certificate_file, "The client's certificate, as PEM.")
        .holds(kinds::path)
        .add("key_file", &MqttInput::key_file, "The key of that certificate, as PEM.")
        .holds(kinds::path)
        .add("key_password", &MqttInput::key_password, "If that key is encrypted.")
        .holds(kinds::secret)
        .add("client_id", &MqttInput::client_id, "Names the session. By default one that belongs to the job's state.")
        .add("mqtt_version", &MqttInput::mqtt_version, "`auto` is 5, unless the broker refuses that.")
        .by_default("auto")
        .add("session_expiry", &MqttInput::session_expiry,
             "How long a broker of version 5 keeps messages for a job that has stopped.")
        .by_default("7d")
        .add("keep_alive", &MqttInput::keep_alive, "How long a connection may be silent before it is tested.")
        .by_default("30s");
    return add_message_options(add_spool_options(std::move(options)));
  }

  MqttBroker access(const Flow& flow) const {
    const bool has_certificates = !ca_file.value.empty() || !certificate_file.value.empty();
    const bool is_local = broker.host == "localhost" || broker.host == "::1" ||
                          (broker.host.starts_with("127.") && is_numeric_address(broker.host));
    const bool encrypts =
        tls.value_or(has_certificates || broker.port == tls_port || (!password.value.empty() && !is_local));
    const auto require = [](bool holds, const char* rule) {
      if (!holds) throw Error::authoring(rule);
    };
    require(encrypts || !has_certificates, "Certificates are for TLS, but 'tls' is false");
    require(certificate_file.value.empty() == key_file.value.empty(), "'certificate_file' and 'key_file' go together");
    require(password.value.empty() || !user.value.empty() || user.incomplete, "A 'password' needs a 'user'");
    require(keep_alive.ticks >= 5 * one_second && keep_alive.ticks <= 18 * one_hour, "'keep_alive' is from 5s to 18h");
    require(session_expiry.ticks >= one_second, "'session_expiry' is at least 1s");
    const uint16_t usual_port = encrypts ? tls_port : plain_port;
    return {.host = broker.host.empty() ? "localhost" : broker.host,
            .port = broker.port == 0 ? usual_port : broker.port,
            .user = user.value,
            .password = password.value,
            .tls = encrypts,
            .ca_file = flow.path_of(ca_file),
            .certificate_file = flow.path_of(certificate_file),
            .key_file = flow.path_of(key_file),
            .key_password = key_password.value,
            .keep_alive = keep_alive.ticks,
            .session_expiry = session_expiry.ticks};
  }

  void lower(Lowering& stage) const {
    if (qos > 1) {
      throw Error::authoring("'qos' is 0 or 1", {}, "With 1, messages that were published with 2 arrive as well.");
    }
    MqttConfig config{.broker = access(stage.flow),
                      .quality = static_cast<int>(qos),
                      .client_id = client_id.value,
                      .takes_retained = retained};
    if (mqtt_version != MqttVersion::automatic) config.version_5 = mqtt_version == MqttVersion::five;
    for (const Text& filter : topic) {
      if (!filter.incomplete) check_topic_filter(filter);
      if (!std::ranges::contains(config.filters, filter.value)) config.filters.push_back(filter.value);
    }
    const std::string place =
        fmt::format("mqtt://{}/{}", host_and_port(config.broker.host, config.broker.port), join(config.filters, ","));
    const char* risk = qos == 0
                           ? "at most once: what is published while the job is down or held back is lost"
                           : "at least once for what is published with QoS 1 or 2, as far as the broker keeps it: a "
                             "crash or a broken connection may repeat the messages that were under way";
    const SpooledSourceConfig spooling{"mqtt", place, payload_format(stage, ""), spool_size(), true};
    add_source(stage, make_spooled_source(spooling, make_mqtt_receiver(std::move(config))),
               {.place = place, .liveness = Liveness::live_in_order, .risk = risk, .has_messages = true});
  }
};

}  // namespace

MqttBroker mqtt_access(const Item& options, const Flow& flow) {
  Options<MqttInput> wanted = MqttInput::options();
  std::erase_if(wanted.infos, [](const OptionInfo& option) { return option.name == "topic"; });
  return read_some(wanted, options).access(flow);
}

StageType syslog_input() { return describe_stage<SyslogInput>(); }
StageType mqtt_input() { return describe_stage<MqttInput>(); }

}  // namespace penstock::flow
